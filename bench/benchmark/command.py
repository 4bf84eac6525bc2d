"""Harmonium, timed as a whole process."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .work import BINARY, BenchError, Work

BUILT = Path(__file__).resolve().parents[2] / "build/src/harmonium"
FEW_ROWS = "few.npy"  # `evaluate` always scores some rows, which is no part of finding log Z
RUN = "run"


def _write_job(work: Work) -> Path:
    method = {"method": "pt", "temperatures": work.temperatures} if work.temperatures else {"method": "pcd"}
    scouts = {} if work.searches else {"scouts": 0}
    stage = {"updates": work.length, "batch": work.rows, "sampler": {"sweeps": work.sweeps, **method, **scouts}}
    layer = {"name": "h", "size": work.hidden, **work.family.hidden.in_job()}
    model = {"pathways": {"v": {"input": work.family.visible.in_job(), "layers": [layer]}}}
    keys = {"model": model, "data": {"train": {"v": work.data.name}}, "stages": [stage]}
    job = work.folder / "job.yaml"
    job.write_text(json.dumps({"output": str(work.folder / RUN), **keys}))
    return job


@dataclass(frozen=True)
class Harmonium:
    path: Path
    environment: dict[str, str]
    launcher: tuple[str, ...] = ()

    def _run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        words = [str(word) for word in (*self.launcher, self.path, *arguments)]
        done = subprocess.run(words, env=self.environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise BenchError(f"`{' '.join(words)}` ended with status {done.returncode}:\n{done.stderr.strip()}")
        return done

    def seconds(self, *arguments: object) -> float:
        start = time.perf_counter()
        self._run(*arguments)
        return time.perf_counter() - start

    def about(self) -> str:
        """The version, and the instruction set that a tiny run reports."""
        import numpy as np

        with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as name:
            work = Work(BINARY, "train", hidden=1, rows=2, sweeps=1, length=1, folder=Path(name))
            np.save(work.data, np.eye(2))
            instruction_set = re.findall(r"threads?, (\w+)", self._run("train", _write_job(work)).stderr)
        return ", ".join([self._run("--version").stdout.split()[-1], *instruction_set])

    def _train(self, work: Work) -> float:
        seconds, run = self.seconds("train", _write_job(work)), work.folder / RUN
        # The first model serves the other tasks. Outside its run folder, its evaluations are not cached.
        if not work.model.exists():
            shutil.copy(run / "model.h5", work.model)
        shutil.rmtree(run)
        return seconds

    def time(self, work: Work) -> float:
        """Seconds for one update, one AIS step or the whole job."""
        evaluate = ("evaluate", work.model, "--data", f"v={work.folder / FEW_ROWS}", "--method", work.kind)
        match work.kind:
            case "train":
                return self._train(work) / work.length
            case "ais":
                steps = 2 * work.length + work.length // 20  # forward, reverse and settling
                return self.seconds(*evaluate, "--steps", work.length, "--chains", work.rows) / steps
            case "exact":
                return self.seconds(*evaluate)
            case "infer" | "score":
                return self.seconds(work.kind, work.model, "--data", f"v={work.data}", "-o", work.output)
            case "sample":
                return self.seconds("sample", work.model, "-n", work.rows, "--sweeps", work.sweeps, "-o", work.output)
