"""Times the loading of text files, at two sizes, and prints a Markdown table. Run it as `bench/run loading`.

Harmonium is timed as a whole process on one thread: `check`, which loads a job's data as training does, and `convert`,
which also writes and syncs an HDF5 file. numpy.loadtxt and scikit-learn's load_svmlight_file are timed warm, on the
call alone, and give float32. Each figure is the least of interleaved rounds, with the file in the page cache.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import machine, report
from .command import BUILT, Harmonium
from .work import BenchError

LARGER = 10


@dataclass(frozen=True)
class Text:
    title: str
    rows: int
    columns: int
    number_format: str  # empty for svmlight


TEXTS = [
    Text("CSV of integers to 255", 4000, 784, "%d"),
    Text("CSV of `%.6g`", 16000, 100, "%.6g"),
    Text("CSV of `%.18e`", 8000, 100, "%.18e"),
    Text("svmlight of counts", 10000, 2000, ""),
]


def _write(text: Text, path: Path) -> None:
    import numpy as np
    from sklearn.datasets import dump_svmlight_file

    random, shape = np.random.default_rng(1), (text.rows, text.columns)
    if not text.number_format:
        counts = (random.random(shape) < 0.05) * random.geometric(0.5, shape)
        dump_svmlight_file(counts, random.integers(20, size=text.rows), str(path), zero_based=False)
        return
    values = random.integers(256, size=shape) if text.number_format == "%d" else random.normal(size=shape)
    np.savetxt(path, values, text.number_format, ",")


def _peer_seconds(text: Text, path: Path) -> float:
    import numpy as np
    from sklearn.datasets import load_svmlight_file

    start = time.perf_counter()
    if text.number_format:
        np.loadtxt(path, np.float32, delimiter=",")
    else:
        load_svmlight_file(str(path), dtype=np.float32, zero_based=False)
    return time.perf_counter() - start


def _seconds(harmonium: Harmonium, text: Text, path: Path, rounds: int) -> list[float]:
    """Of the peer, `check` and `convert`."""
    job = path.with_suffix(".yaml")
    pathway = {"input": {"units": "gaussian"}, "layers": [{"name": "h", "size": 1}]}
    keys = {"model": {"pathways": {"v": pathway}}, "data": {"train": {"v": path.name}}, "stages": [{"updates": 1}]}
    job.write_text(json.dumps(keys))
    contestants: list[Callable[[], float]] = [
        lambda: _peer_seconds(text, path),
        lambda: harmonium.seconds("check", job),
        lambda: harmonium.seconds("convert", f"v={path}", "-o", path.with_suffix(".h5")),
    ]
    times = [[each() for each in contestants] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def _compare(harmonium: Harmonium, text: Text, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as folder:
        path = Path(folder) / ("data.csv" if text.number_format else "data.svm")
        _write(text, path)
        content = path.read_bytes()
        for copies in (1, LARGER):
            path.write_bytes(content * copies)
            peer, *ours = _seconds(harmonium, text, path, rounds)
            cells = [f"{report.figure(seconds)} ({peer / seconds:.1f}x)" for seconds in ours]
            size = f"{len(content) * copies / 1e6:.0f}"
            print(report.line([text.title, size, report.figure(peer), *cells]), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser("bench/run loading", description=__doc__)
    parser.add_argument("--harmonium", type=Path, default=BUILT, help="the program to time")
    parser.add_argument("--python", help="a Python that has the peers")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    harmonium = Harmonium(options.harmonium, machine.plain_environment(threads=1))
    print(report.line(["File", "MB", "Peer, s", "`check`, s", "`convert`, s"]))
    print(report.line(["---"] + ["--:"] * 4))
    try:
        for text in TEXTS:
            _compare(harmonium, text, options.rounds)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
