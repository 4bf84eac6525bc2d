"""What is handed to a contestant to be timed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["train", "ais", "infer", "score", "sample", "exact"]


class BenchError(Exception):
    """Ends the benchmark with a message."""


@dataclass(frozen=True)
class Work:
    family: str
    kind: Kind
    hidden: int
    rows: int  # in a batch; or the number of chains or samples
    sweeps: int  # for each update or sample
    length: int  # updates or AIS steps
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "data.npy"

    @property
    def model(self) -> Path:
        return self.folder / "model.h5"

    @property
    def output(self) -> Path:
        return self.folder / "output.npy"
