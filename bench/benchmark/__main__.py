"""Times Harmonium beside a lean PyTorch loop and scikit-learn's BernoulliRBM, with the same threads, model, batch
and data, and prints a Markdown table. Each figure is the median of interleaved rounds, in wall time.

Harmonium is timed as a whole process: start, loading, monitors, checkpoint and output. It trains from its default
initial weights with its default optimiser and centring, for a few seconds, and the time is divided by the updates.
AIS is divided by its forward, settling and reverse steps. The trial chains of `sample` get no credit.

The peers are timed warm and without import, start or model loading; training and AIS on a shorter loop alone. A "job"
includes reading and writing the .npy files. PyTorch runs fp32 in place, without autograd, centring or monitors, by
momentum SGD on shuffled batches, and with the fastest of several ways to draw. Each peer runs on its own BLAS and on
the system's OpenBLAS with the kernel that measures fastest; ratios take the faster. OPENBLAS_* and MKL_* settings
are ignored. Before any timing, the peers are checked against enumeration on a small model.

Tasks other than training use a model that Harmonium trained on the case's data by PCD-1.
`bench/run loading` times the reading of text files instead, `bench/run whitening` the fitting of PCA, and
`bench/run graphs` the training of deep and lateral machines.
"""

import argparse
import json
import math
import sys
from dataclasses import asdict
from pathlib import Path

from . import machine, report, workers
from .command import BUILT, Harmonium
from .datasets import MissingDataError
from .measure import HARMONIUM, Contest
from .tables import CASES, TASKS
from .work import BenchError


def note(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr)


def listing() -> str:
    lines = ["cases:", *(f"  {c.name:9}{c.about}; {c.hidden} hidden, batch {c.batch}" for c in CASES), "", "tasks:"]
    for task in TASKS:
        sizes = [f"{count} {name}" for name, count in (("chains", task.rows), ("sweeps", task.sweeps)) if count > 1]
        cases = " ".join(case.name for case in CASES if task.name in case.tasks)
        lines.append(f"  {task.name:10}{', '.join([f'ms for each {task.unit}', *sizes])}; in {cases}")
    return "\n".join(lines)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/run",
        description=__doc__,
        epilog=listing(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--harmonium", type=Path, default=BUILT, metavar="PATH", help="the command (default: build/src/harmonium)")
    add("--python", metavar="PATH", help="(default: python3); if it lacks the peers, they go in build/bench-venv")
    add("--threads", type=int, default=1, metavar="N", help="for every contestant (default: 1)")
    for option, table in (("--case", CASES), ("--task", TASKS)):
        names = [entry.name for entry in table]
        add(option, nargs="+", action="extend", choices=names, metavar="NAME", help="only these (default: all)")
    add("--rounds", type=int, default=3, metavar="N", help="timings of each contestant (default: 3)")
    add("--scale", type=float, default=1, metavar="X", help="multiplies the updates and AIS steps (default: 1)")
    add("--json", action="store_true", help="print the setting, then each result, as a line of JSON")
    options = parser.parse_args()
    for name in ("threads", "rounds", "scale"):
        if not 0 < getattr(options, name) < math.inf:
            parser.error(f"--{name} must be a number above 0")
    return options


def benchmark(options: argparse.Namespace) -> None:
    tasks = [task for task in TASKS if not options.task or task.name in options.task]
    cases = [case for case in CASES if not options.case or case.name in options.case]
    plan = [(case, chosen) for case in cases if (chosen := [task for task in tasks if task.name in case.tasks])]
    if not plan:
        raise BenchError("none of those cases has any of those tasks; see --help")
    if not options.harmonium.is_file():
        raise BenchError(f"there is no {options.harmonium}; build it, or give --harmonium")

    plain = machine.plain_environment(options.threads)
    harmonium = Harmonium(options.harmonium.resolve(), plain)
    setting = {"Processor": machine.processor(), "Threads": str(options.threads), HARMONIUM: harmonium.about()}
    best = machine.best_blas(plain)
    setting["Best BLAS"] = f"OpenBLAS {best.version}, {best.kernel} kernel, {best.gflops:.0f} GFLOP/s"
    with workers.started(plain, best) as started:
        for worker in started:
            setting[worker.name] = worker.ask("about")
            if faults := worker.ask("check"):
                raise BenchError(f"{worker.name}: wrong results: {'; '.join(faults)}")
        print(json.dumps(setting) if options.json else report.heading(setting), flush=True)
        contest = Contest(harmonium, started, options.threads, options.rounds, options.scale)
        skipped = []
        for case, chosen in plan:
            try:
                for result in contest.results(case, chosen):
                    print(json.dumps(asdict(result)) if options.json else report.row(result), flush=True)
            except MissingDataError as cause:
                skipped.append(f"skipped {case.name}: {cause}")
    for message in skipped:
        note(message)
    if len(skipped) == len(plan):
        raise BenchError("nothing was timed")


if __name__ == "__main__":
    try:
        benchmark(parse())
    except (BenchError, OSError) as error:
        note(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
