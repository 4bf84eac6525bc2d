"""Trains models small enough to enumerate, and holds AIS and the tracked log Z to the exact sums. Prints Markdown.

The data is generated: noisy copies of patterns, from overlapping to far apart. AIS runs as `auto` does on a model too
large to sum: plain, and then along the archived models. The tracker is made to anneal, where by default it would sum.
Exits with 1 if AIS converges while off by over 0.5 nats or on fewer than 25 models, or if a trusted tracked value is
off by over 1 nat. Needs NumPy.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BUILT = Path(__file__).resolve().parents[1] / "build/src/harmonium"
ROWS, UPDATES, READINGS = 1000, 3000, 30
TITLES = ["Data", "Training", "log Z", "AIS", "Its error", "Tracked: worst error", "Worst trusted", "Trusted"]

# Columns, patterns, the share of flipped bits, and how much rarer each pattern is than the last.
DATA = {
    "overlapping": (24, 8, 0.15, 1.0),
    "many clusters": (64, 24, 0.1, 0.9),
    "uneven clusters": (48, 5, 0.05, 0.5),
    "far clusters": (64, 3, 0.02, 0.6),
}
# Settings of the input, of the hidden layer and of the stage.
TRAININGS: dict[str, tuple[dict[str, Any], dict[str, Any], dict[str, Any]]] = {
    "defaults": ({}, {"size": 16}, {}),
    "8 hidden": ({}, {"size": 8}, {}),
    "PCD-1": ({}, {"size": 12}, {"sampler": {"sweeps": 1}}),
    "CD-1": ({}, {"size": 12}, {"sampler": {"method": "cd", "sweeps": 1}}),
    "rate 0.03": ({}, {"size": 16}, {"optimizer": {"rate": 0.03}}),
    "Adam": ({}, {"size": 12}, {"optimizer": {"method": "adam"}}),
    "spins": ({"units": "spin"}, {"size": 10, "units": "spin"}, {}),
    "softmax": ({}, {"size": 4, "units": "softmax", "states": 6}, {}),
    "Gaussian": ({"units": "gaussian"}, {"size": 12}, {}),
}


@dataclass
class Outcome:
    data: str
    training: str
    log_z: float
    method: str  # empty if it did not converge
    error: float
    tracked: list[tuple[float, bool]]  # each reading's error, and whether it was trusted

    def worst(self, trusted_only: bool) -> float:
        return max((error for error, trusted in self.tracked if trusted or not trusted_only), key=abs, default=0.0)

    def cells(self) -> list[str]:
        errors = [f"{error:+.2f}" for error in (self.error, self.worst(False), self.worst(True))]
        trusted = f"{sum(trusted for _, trusted in self.tracked)} of {len(self.tracked)}"
        return [self.data, self.training, f"{self.log_z:.1f}", self.method or "not converged", *errors, trusted]


def rows_of(data: str, units: str, seed: int) -> Any:
    columns, count, noise, rarity = DATA[data]
    random = np.random.default_rng(seed)
    shares = rarity ** np.arange(count)
    patterns = (random.random((count, columns)) < 0.4)[random.choice(count, ROWS, p=shares / shares.sum())]
    if units == "gaussian":
        return np.asarray(random.normal(patterns, 0.3 + 4 * noise), np.float32)
    bits = (patterns ^ (random.random((ROWS, columns)) < noise)).astype(np.int8)
    return 2 * bits - 1 if units == "spin" else bits


def results(program: Path, folder: Path, *arguments: str) -> list[Any]:
    done = subprocess.run([program, *arguments, "--json"], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def measure(program: Path, folder: Path, data: str, training: str, seed: int) -> Outcome:
    source, layer, stage = TRAININGS[training]
    np.save(folder / "rows.npy", rows_of(data, source.get("units", ""), seed))
    job = {
        "output": "run",
        "seed": seed,
        "model": {"pathways": {"v": {"input": source, "layers": [{"name": "h", **layer}]}}},
        "data": {"train": {"v": "rows.npy"}},
        "stages": [{"updates": UPDATES, "track": "ais", **stage}],
        "monitor": {"every": UPDATES // READINGS},
        "checkpoint": {"archive": UPDATES // READINGS},
        "evaluate": [{"chains": 512}],
    }
    (folder / "job.yaml").write_text(json.dumps(job))
    (ais,) = results(program, folder, "train", "job.yaml")
    exact = [each["log_z"]["value"] for each in results(program, folder, "evaluate", "run", "--at", "all")]
    readings = [json.loads(line)["log_z"] for line in (folder / "run/metrics.jsonl").read_text().splitlines()]
    tracked = [(each["value"] - truth, each["trusted"]) for each, truth in zip(readings, exact, strict=True)]
    method = ais["method"] if ais["log_z"]["converged"] else ""
    return Outcome(data, training, exact[-1], method, ais["log_z"]["value"] - exact[-1], tracked)


def outcomes(program: Path, first_seed: int) -> Iterator[Outcome]:
    for seed, (data, training) in enumerate(((d, t) for d in DATA for t in TRAININGS), first_seed):
        with tempfile.TemporaryDirectory() as folder:
            yield measure(program, Path(folder), data, training, seed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=BUILT)
    parser.add_argument("--seed", type=int, default=1, help="of the first model; the others count up from it")
    options = parser.parse_args()
    print("|", " | ".join(TITLES), "|\n|---|---|--:|---|--:|--:|--:|--:|")
    found = []
    for outcome in outcomes(options.program.resolve(), options.seed):
        print("|", " | ".join(outcome.cells()), "|", flush=True)
        found.append(outcome)
    errors = [abs(each.error) for each in found if each.method]
    readings = [reading for each in found for reading in each.tracked]
    trusted = [abs(error) for error, is_trusted in readings if is_trusted]
    by_path = sum(each.method == "path" for each in found)
    within = sum(abs(each.worst(False)) <= 1 for each in found)
    print(f"\nAIS converged on {len(errors)} of {len(found)}, {by_path} by the path; off by {max(errors):.2f} at most.")
    print(f"Tracked log Z stayed within 1 nat on {within} of {len(found)}.")
    print(f"{len(trusted)} of {len(readings)} readings were trusted; off by {max(trusted):.2f} at most.")
    return int(len(errors) < 25 or max(errors) > 0.5 or max(trusted) > 1)


if __name__ == "__main__":
    sys.exit(main())
