"""Says how often a run of jobs/digits.yaml gives the wrong digit in one modality from the other. Prints Markdown.

The judge is the nearest training row of that modality, by cosine: pixels as they are, and speech standardised. It also
judges real test rows, to show its own error. Needs NumPy, and HARMONIUM_DATA.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from digit_files import data_folder, mnist, output_of, parser_of
from numpy.typing import NDArray


@dataclass
class Modality:
    name: str
    train: NDArray[Any]
    train_digits: NDArray[Any]
    test: NDArray[Any]
    test_digits: NDArray[Any]
    is_standardised: bool

    def as_units(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        rows = rows.reshape(-1, *self.train.shape[1:])
        units = (rows - self.train.mean(0)) / self.train.std(0) if self.is_standardised else rows
        return np.asarray(units, np.float32).reshape(len(rows), -1)

    def judge(self, rows: NDArray[Any], digits: NDArray[Any]) -> str:
        known = self.as_units(self.train)
        known = known / np.linalg.norm(known, axis=1, keepdims=True)
        parts = np.array_split(self.as_units(rows), len(rows) // 256 + 1)
        wrong = self.train_digits[np.concatenate([(part @ known.T).argmax(1) for part in parts])] != digits
        return f"{100 * wrong.mean():.1f} ± {100 * wrong.std() / np.sqrt(len(wrong)):.1f}%"


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--pictures", type=int, default=1000, help="how many of the test pictures to take")
    options = parser.parse_args()
    spoken = np.load(data_folder() / "spoken-digits/fsdd_logmel.npz")
    pixels, digits = (each[: options.pictures] for each in mnist("t10k"))
    speech = Modality("speech", spoken["train_x"], spoken["train_y"], spoken["test_x"], spoken["test_y"], True)
    image = Modality("image", *mnist("train"), pixels, digits, False)
    print("| Given | Inferred | Rows | Wrong digit | The judge, on real rows |\n|---|---|--:|--:|--:|")
    for given, target in ((speech, image), (image, speech)):
        with tempfile.TemporaryDirectory() as folder:
            rows, means = Path(folder, "rows.npy"), Path(folder, "means.npy")
            np.save(rows, given.test)
            query = ["--data", f"{given.name}={rows}", "--layer", target.name]
            output_of(options.program, "infer", options.run, *query, "-o", means)
            inferred = target.judge(np.load(means), given.test_digits)
        real = target.judge(target.test, target.test_digits)
        print(f"| {given.name} | {target.name} | {len(given.test)} | {inferred} | {real} |", flush=True)


if __name__ == "__main__":
    main()
