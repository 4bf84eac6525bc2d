"""Times the tasks of a case in interleaved rounds."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .command import FEW_ROWS, Harmonium
from .tables import TASKS, Case, Task, peer_length, work_for
from .work import Work
from .workers import Worker

HARMONIUM = "Harmonium"
SPIN_SECONDS = 0.25  # OpenMP threads spin for up to 0.2 s after their work, which would slow the next contestant


@dataclass(frozen=True)
class Result:
    case: str
    shape: str
    task: str
    unit: str
    milliseconds: dict[str, float]  # medians
    ratios: dict[str, float]  # of each peer, on its faster BLAS, to Harmonium
    rounds: dict[str, list[float]]


@dataclass(frozen=True)
class Contest:
    harmonium: Harmonium
    workers: list[Worker]
    threads: int
    rounds: int
    scale: float

    def _round(self, work: Work) -> Iterator[tuple[str, float]]:
        work.output.unlink(missing_ok=True)
        yield HARMONIUM, self.harmonium.time(work)
        for worker in self.workers:
            work.output.unlink(missing_ok=True)
            seconds = worker.ask("time", replace(work, length=peer_length(work)))
            if seconds is not None:
                yield worker.name, seconds
                time.sleep(SPIN_SECONDS if self.threads > 1 else 0)

    def _result(self, case: Case, shape: str, task: Task, work: Work) -> Result:
        rounds = defaultdict(list)
        for _ in range(self.rounds):
            for name, seconds in self._round(work):
                rounds[name].append(1e3 * seconds)
        medians = {name: statistics.median(times) for name, times in rounds.items()}
        ratios: dict[str, float] = {}
        for worker in self.workers:
            if worker.name in medians:
                ratio = medians[worker.name] / medians[HARMONIUM]
                ratios[worker.peer] = min(ratio, ratios.get(worker.peer, ratio))
        return Result(case.name, shape, task.name, task.unit, medians, ratios, dict(rounds))

    def results(self, case: Case, tasks: list[Task]) -> Iterator[Result]:
        import numpy as np

        data = case.load()
        shape = f"{data.shape[1] * case.family.visible.width}x{case.hidden}, batch {case.batch}"
        with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as name:
            training = work_for(case, TASKS[0], Path(name), self.scale)
            np.save(training.data, data)
            np.save(training.folder / FEW_ROWS, data[:256])
            self.harmonium.time(training)  # makes the case's model, and warms the file cache
            for task in tasks:
                yield self._result(case, shape, task, work_for(case, task, Path(name), self.scale))
