"""A process for each peer on each BLAS, kept for the whole benchmark so that imports are not timed."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from . import openblas
from .machine import Blas
from .work import BenchError

PEERS = {"PyTorch": "pytorch", "scikit-learn": "scikit"}  # modules in peers/
OWN, BEST = "own BLAS", "best BLAS"


class Worker:
    def __init__(self, peer: str, blas: str, process: subprocess.Popen[bytes]) -> None:
        self.peer, self.name, self._process = peer, f"{peer}, {blas}", process

    def ask(self, request: str, *arguments: object) -> Any:
        """See peers/serve.py for the requests."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps((request, arguments)))
            return pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError):
            raise BenchError(f"{self.name}: ended with status {self._process.wait()}") from None


@contextmanager
def started(plain: dict[str, str], best: Blas, peers: dict[str, str] = PEERS) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        workers = []
        for peer, module in peers.items():
            # PyTorch's loop calls OpenBLAS itself. NumPy's BLAS is either replaced by the preloaded one, or is a
            # bundled OpenBLAS that obeys the choice of kernel.
            preload = {} if peer == "PyTorch" else {"LD_PRELOAD": openblas.LIBRARY}
            for blas, environment in ((OWN, plain), (BEST, best.environment | preload)):
                words = [sys.executable, "-m", "benchmark.peers.serve", module, blas]
                process = subprocess.Popen(words, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
                workers.append(Worker(peer, blas, stack.enter_context(process)))
        yield workers
