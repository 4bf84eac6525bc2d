"""Times PCA whitening by Harmonium, on ranks of one thread each, beside NumPy on as many threads, with the OpenBLAS
kernel that measures fastest (a NumPy built on MKL ignores that). Each figure is the median of interleaved rounds.

The whole job reads a float32 .npy file, fits in float64 and whitens the rows in float32. For Harmonium it is `check`,
as a whole process with mpirun; NumPy is timed without its start. Harmonium's fitting is that time less the time of
`check` on a trained run, which reads the saved fit instead. NumPy's is centring, one symmetric product, and `eigh`.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import machine
from .command import BUILT, Harmonium
from .work import BenchError


def whiten(data: str) -> tuple[float, float]:
    """NumPy's seconds for fitting, and for the whole job."""
    import numpy as np

    start = time.perf_counter()
    rows = np.load(data)
    loaded = time.perf_counter()
    mean = rows.mean(axis=0, dtype=np.float64)
    centred = rows - mean
    variances, axes = np.linalg.eigh(centred.T @ centred)
    fitted = time.perf_counter()
    rows -= mean.astype(np.float32)
    np.matmul(rows, (axes / np.sqrt(variances / len(rows))).astype(np.float32))
    return fitted - loaded, time.perf_counter() - start


def time_numpy(data: Path, environment: dict[str, str]) -> list[float]:
    """BLAS reads its settings as it loads, so this takes a fresh process."""
    code = f"import sys; from {__package__}.whitening import whiten; print(*whiten(sys.argv[1]))"
    answer = subprocess.run([sys.executable, "-c", code, data], env=environment, stdout=subprocess.PIPE, check=True)
    return [float(word) for word in answer.stdout.split()]


def write_job(data: Path) -> Path:
    layer = {"units": "gaussian", "preprocess": [{"whiten": {"method": "pca"}}]}
    keys = {
        "output": str(data.parent / "run"),
        "model": {"pathways": {"v": {"input": layer, "layers": [{"name": "h", "size": 1}]}}},
        "data": {"train": {"v": data.name}},
        "stages": [{"updates": 1}],
    }
    job = data.parent / "job.yaml"
    job.write_text(json.dumps(keys))
    return job


def benchmark(options: argparse.Namespace, folder: Path) -> None:
    import numpy as np

    blas = machine.best_blas(machine.plain_environment(1))
    kernel = {"OPENBLAS_CORETYPE": blas.kernel}
    launcher = ("mpirun", "-n", str(options.ranks))
    harmonium = Harmonium(options.harmonium.resolve(), machine.plain_environment(1) | kernel, launcher)
    data = folder / "data.npy"
    np.save(data, np.random.default_rng(0).standard_normal((options.rows, options.columns), dtype=np.float32))
    job = write_job(data)
    harmonium.seconds("train", job)
    rounds = []
    for _ in range(options.rounds):
        whole = harmonium.seconds("check", job, f"output={folder / 'fresh'}")
        rest = harmonium.seconds("check", job)
        rounds.append([whole - rest, whole, *time_numpy(data, machine.plain_environment(options.ranks) | kernel)])
    medians = [f"{statistics.median(times):.1f}" for times in zip(*rounds, strict=True)]
    print(f"- Processor: {machine.processor()}\n- OpenBLAS {blas.version}, {blas.kernel} kernel\n")
    print(f"| Seconds for {options.rows} x {options.columns} | Fitting | Whole job |\n|---|--:|--:|")
    print(f"| Harmonium, {options.ranks} ranks | {' | '.join(medians[:2])} |")
    print(f"| NumPy {np.__version__}, {options.ranks} threads | {' | '.join(medians[2:])} |")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run whitening", description=__doc__)
    parser.add_argument("--harmonium", type=Path, default=BUILT, metavar="PATH", help="(default: build/src/harmonium)")
    parser.add_argument("--python", metavar="PATH", help="a Python that has the peers")
    for name, default in {"rows": 20000, "columns": 4096, "ranks": 2, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default, metavar="N", help=f"(default: {default})")
    options = parser.parse_args()
    if min(options.columns, options.ranks, options.rounds, options.rows - options.columns) < 1:
        parser.error("every number must be above 0, and there must be more rows than columns")
    return options


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as scratch:
            benchmark(parse(), Path(scratch))
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
