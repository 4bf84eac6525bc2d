"""A worker: answers pickled requests on its standard input until that closes."""

import importlib
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Any

from ..work import Work
from ..workers import BEST


def serve(module: str, blas: str) -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a library prints must not mix with the replies
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    peer = importlib.import_module(f".{module}", __package__)
    peer.start(blas == BEST)

    def time(work: Work) -> float | None:
        """Seconds for one update, one AIS step or the whole job; None if the peer lacks the task."""
        job = peer.job_for(work)
        return job(work) if job else None

    requests: dict[str, Callable[..., Any]] = {"about": peer.about, "check": peer.check, "time": time}
    while True:
        try:
            request, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        replies.write(pickle.dumps(requests[request](*arguments)))


if __name__ == "__main__":
    serve(*sys.argv[1:])
