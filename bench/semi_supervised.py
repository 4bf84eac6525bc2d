"""Trains jobs/mnist-semi.yaml with 600 of MNIST's labels, with and without the unlabelled pictures. Prints Markdown.

2,000 training rows are set aside to choose settings on, and neither model learns from them. Of the rest, 60 of each
digit keep their label. The test rows are scored only with --test, and then the exit status is 1 unless the unlabelled
pictures helped. The two train side by side, so set OMP_NUM_THREADS to half the cores. Needs NumPy, and HARMONIUM_DATA.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from digit_files import SOURCE, mnist, output_of, parser_of

VALID_ROWS, LABELS_PER_DIGIT, LABELLED_WEIGHT = 2000, 60, 30
# The settings that did best on the validation rows, for the model that has only the labelled rows.
ALONE = ["stages.0.updates=1000", "stages.1=null"]


def write_files(folder: Path, seed: int) -> None:
    pixels, digits = mnist("train")
    valid, train = np.split(np.random.default_rng(seed).permutation(len(digits)), [VALID_ROWS])
    labelled = np.zeros(len(train), bool)
    for digit in range(10):
        labelled[np.flatnonzero(digits[train] == digit)[:LABELS_PER_DIGIT]] = True
    for name, rows in {"all": train, "labelled": train[labelled], "valid": valid}.items():
        known = labelled if name == "all" else np.ones(len(rows), bool)
        weight = np.where(known, LABELLED_WEIGHT, 1)
        np.savez(
            folder / f"{name}.npz", pixels=pixels[rows], label=np.where(known, digits[rows], np.nan), weight=weight
        )


def error_of(program: Path, folder: Path, rows: str, split: str, settings: list[str]) -> tuple[float, float]:
    """The share of wrong digits from the pixels alone, and its standard error."""
    files = [f"data.train.{key}={folder / rows}.npz:{key}" for key in ("pixels", "label", "weight")]
    files += [f"data.valid.{key}={folder}/valid.npz:{key}" for key in ("pixels", "label")]
    job = [f"{SOURCE}/jobs/mnist-semi.yaml", f"output={folder / rows}", f"evaluate.0.split={split}"]
    result = json.loads(output_of(program, "train", *job, *files, *settings, "--json"))
    return result["value"], result["standard_error"]


def main() -> int:
    parser = parser_of(__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the validation rows and the labelled ones")
    parser.add_argument("--test", action="store_true", help="scores the test rows in place of the validation rows")
    parser.add_argument("--only-write", type=Path, metavar="FOLDER", help="writes the job's files there, and stops")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for both models")
    options = parser.parse_args()
    if options.only_write:
        options.only_write.mkdir(parents=True, exist_ok=True)
        write_files(options.only_write, options.seed)
        return 0
    split, errors = "test" if options.test else "valid", {}
    print(f"| Training rows | Error on `{split}` |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        write_files(Path(folder), options.seed)
        runs = {
            rows: pool.submit(error_of, options.program, Path(folder), rows, split, [*settings, *options.overrides])
            for rows, settings in {"labelled": ALONE, "all": []}.items()
        }
        for rows, run in runs.items():
            errors[rows], spread = run.result()
            print(f"| {rows} | {100 * errors[rows]:.2f} ± {100 * spread:.2f}% |", flush=True)
    return int(options.test and errors["all"] >= errors["labelled"])


if __name__ == "__main__":
    sys.exit(main())
