"""Trains a 784x500 RBM on a file that stays on disk, and on the same file held in memory, and prints a Markdown table.

FILE, which ends in .npy or .h5, is generated if it is missing, and is left for the next run. Its rows are 784 float32
values: noisy copies of ten patterns, sorted by pattern. It is evicted from the page cache before each run.

A rate leaves out the start: it is taken from metrics.jsonl, between the first measurement and the last. The disk's rate
is that of reading the file in order, past the cache. "Share" is the streamed rate over the lesser of the other two.
The streamed model must have the bits of the one trained in memory. Needs NumPy, h5py, GNU time and fincore.
"""

import argparse
import json
import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import h5py
import numpy as np

BUILT = Path(__file__).resolve().parents[1] / "build/src/harmonium"
COLUMNS, HIDDEN, BATCH, PATTERNS = 784, 500, 128, 10
ROW_BYTES = 4 * COLUMNS
STOPPED = 75
TITLES = [
    "Sampler",
    "Ranks x threads",
    "Streamed, MB/s",
    "In memory",
    "Disk",
    "Share",
    "MB a rank",
    "MB cached",
    "Start, s",
]


def slabs(rows: int, grey: bool) -> Iterator[Any]:
    random = np.random.default_rng(1)
    patterns = random.random((PATTERNS, COLUMNS)) < 0.1
    for first in range(0, rows, 4096):
        classes = np.arange(first, min(first + 4096, rows)) * PATTERNS // rows
        noise = random.random((len(classes), COLUMNS), np.float32)
        bits = patterns[classes] ^ (noise < 0.04)
        yield np.abs(bits - noise / 8) if grey else bits.astype(np.float32)


def generate(path: Path, rows: int, grey: bool, chunk_rows: int | None) -> None:
    if path.suffix == ".npy":
        with path.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, COLUMNS)}
            np.lib.format.write_array_header_1_0(file, header)
            for slab in slabs(rows, grey):
                slab.tofile(file)
        return
    with h5py.File(path, "w") as store:
        dataset = store.create_dataset("v", (rows, COLUMNS), "f4", chunks=chunk_rows and (chunk_rows, COLUMNS))
        first = 0
        for slab in slabs(rows, grey):
            dataset[first : first + len(slab)] = slab
            first += len(slab)


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cached_bytes(path: Path) -> int:
    return int(subprocess.check_output(["fincore", "--bytes", "--noheadings", "--output", "RES", path]))


def disk_rate(path: Path) -> float:
    """Bytes a second."""
    evict(path)
    with open(os.open(path, os.O_RDONLY | os.O_DIRECT), "rb", buffering=0) as file, mmap.mmap(-1, 16 << 20) as buffer:
        start = time.perf_counter()
        while file.readinto(buffer) == len(buffer):
            pass
        return path.stat().st_size / (time.perf_counter() - start)


@dataclass(frozen=True)
class Outcome:
    rate: float  # the file's bytes a second
    start_seconds: float
    peak_bytes: int  # of the largest rank
    cached_bytes: int


@dataclass(frozen=True)
class Job:
    program: Path
    data: Path
    folder: Path
    sweeps: int
    updates: int
    threads: int

    def train(self, name: str, ranks: int, *arguments: object, status: int = 0) -> Outcome:
        stage = {"updates": self.updates, "batch": BATCH, "sampler": {"sweeps": self.sweeps}}
        model = {"pathways": {"v": {"layers": [{"name": "h", "size": HIDDEN}]}}}
        job, peak = self.folder / "job.yaml", self.folder / "peak"
        job.write_text(json.dumps({"model": model, "data": {"train": {"v": str(self.data)}}, "stages": [stage]}))
        launcher = ["mpirun", "--bind-to", "none", "-n", ranks] if ranks > 1 else []
        words = ["time", "-q", "-f", "%M", "-o", peak, *launcher, self.program, "train", job, *arguments]
        evict(self.data)
        start = time.perf_counter()
        done = subprocess.run(
            [*map(str, words), f"output={self.folder / name}"],
            env=os.environ | {"OMP_NUM_THREADS": str(self.threads)},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode != status:
            sys.exit(f"bench: the run ended with status {done.returncode}:\n{done.stderr}")
        if ("streams" in done.stderr) == (name == "held"):
            sys.exit(f"bench: the run `{name}` did not keep its data where it was meant to; see --memory")
        first, *_, last = map(json.loads, (self.folder / name / "metrics.jsonl").read_text().splitlines())
        rate = (last["update"] - first["update"]) * BATCH * ROW_BYTES / (last["seconds"] - first["seconds"])
        return Outcome(rate, seconds - last["seconds"], 1024 * int(peak.read_text()), cached_bytes(self.data))

    def check_same_bits(self, name: str) -> None:
        def weights(run: str) -> bytes:
            with h5py.File(self.folder / run / "model.h5") as model:
                return bytes(model["model/connections/v-h/weight"][()].tobytes())

        if weights(name) != weights("held"):
            sys.exit(f"bench: the run `{name}` differs from the one in memory")


def compare(job: Job, ranks: int, disk: float, options: argparse.Namespace) -> list[str]:
    memory = [f"data.memory={options.memory}"] if options.memory else []
    rounds = []
    for _ in range(options.rounds):
        for name in ("streamed", "held"):
            shutil.rmtree(job.folder / name, ignore_errors=True)
        rounds.append((job.train("streamed", ranks, *memory), job.train("held", ranks, "data.memory=999T")))
        job.check_same_bits("streamed")
    if options.resume:
        job.train("resumed", ranks, *memory, "--stop-after", job.updates // 2 + 7, status=STOPPED)
        job.train("resumed", 1 if ranks > 1 else 2, *memory)
        job.check_same_bits("resumed")
    streamed, held = zip(*rounds, strict=True)
    rates = [median(each.rate for each in streamed), median(each.rate for each in held), disk]
    shares = [first.rate / min(second.rate, disk) for first, second in rounds]
    sizes = [max(each.peak_bytes for each in streamed), max(each.cached_bytes for each in streamed)]
    return [
        f"PCD-{job.sweeps}",
        f"{ranks} x {job.threads}",
        *(f"{rate / 1e6:.0f}" for rate in rates),
        f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})",
        *(f"{size / 1e6:.0f}" for size in sizes),
        f"{median(each.start_seconds for each in streamed):.1f}",
    ]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--gigabytes", type=float, default=10, help="of a new file")
    parser.add_argument("--grey", action="store_true", help="a new file holds probabilities, not 0s and 1s")
    parser.add_argument("--chunk-rows", type=int, help="of a new HDF5 file; by default it is contiguous")
    parser.add_argument("--sweeps", type=int, nargs="*", default=[10, 1])
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--threads", type=int, default=1, help="for each rank")
    parser.add_argument("--updates", type=int, default=8000, help="at least 4000")
    parser.add_argument("--rounds", type=int, default=3, help="of one run each way; the table has the medians")
    parser.add_argument("--memory", help="data.memory, on a machine whose default would hold the file")
    parser.add_argument("--resume", action="store_true", help="also stop half way, and resume on other ranks")
    parser.add_argument("--harmonium", type=Path, default=BUILT)
    return parser.parse_args()


def main() -> None:
    options = parse()
    data = options.file.resolve()
    if not data.exists():
        generate(data, int(options.gigabytes * 1e9 / ROW_BYTES), options.grey, options.chunk_rows)
    disk = disk_rate(data)
    print(f"| {' | '.join(TITLES)} |\n|---{'|--:' * (len(TITLES) - 1)}|")
    for sweeps in options.sweeps:
        for ranks in options.ranks:
            with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as folder:
                job = Job(options.harmonium, data, Path(folder), sweeps, options.updates, options.threads)
                print(f"| {' | '.join(compare(job, ranks, disk, options))} |", flush=True)


if __name__ == "__main__":
    main()
