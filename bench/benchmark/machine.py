"""The processor, and the environments in which the contestants run on it."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import openblas
from .work import BenchError

# OpenBLAS falls back to a slow kernel on a processor newer than itself. Each of these is tried if its flag is there.
KERNELS = {
    "Haswell": "avx2",
    "Zen": "avx2",
    "SkylakeX": "avx512vl",
    "Cooperlake": "avx512_bf16",
    "SapphireRapids": "amx_tile",
}


@dataclass(frozen=True)
class Blas:
    version: str
    kernel: str
    gflops: float
    environment: dict[str, str]


def _processor_facts() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def processor() -> str:
    facts = _processor_facts()
    name = facts.get("model name", platform.machine())
    return f"{name} (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else name


def plain_environment(threads: int) -> dict[str, str]:
    """Ours, without the settings that could hold a library back."""
    prefixes = ("OPENBLAS_", "GOTO_", "MKL_", "ATEN_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    return kept | {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "MKL")}


def best_blas(plain: dict[str, str]) -> Blas:
    """OpenBLAS picks its kernel as it loads, so each trial is a fresh process."""
    flags = _processor_facts().get("flags", "").split()
    choices = [plain, *(plain | {"OPENBLAS_CORETYPE": kernel} for kernel, flag in KERNELS.items() if flag in flags)]
    trials = []
    for environment in choices * 2:
        words = [sys.executable, "-m", openblas.__name__]
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            trials.append(Blas(**json.loads(done.stdout), environment=environment))
    if not trials:
        raise BenchError(f"the peers need {openblas.LIBRARY}; on Debian, install libopenblas-openmp-dev")
    return max(trials, key=lambda trial: trial.gflops)
