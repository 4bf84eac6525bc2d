"""What is handed to a contestant to be timed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["train", "ais", "infer", "score", "sample", "exact"]


class BenchError(Exception):
    """Ends the benchmark with a message."""


@dataclass(frozen=True)
class Units:
    name: str = "bernoulli"
    states: int = 0  # of a softmax site, or the trials of a binomial unit

    @property
    def width(self) -> int:
        """Units for each column of the data."""
        return self.states if self.name == "softmax" else 1

    def in_job(self) -> dict[str, object]:
        extra = {"softmax": "states", "binomial": "trials"}.get(self.name)
        return {"units": self.name} | ({extra: self.states} if extra else {})


@dataclass(frozen=True)
class Family:
    visible: Units = Units()
    hidden: Units = Units()


BINARY = Family()


@dataclass(frozen=True)
class Work:
    family: Family
    kind: Kind
    hidden: int
    rows: int  # in a batch; or the number of chains or samples
    sweeps: int  # for each update or sample
    length: int  # updates or AIS steps
    folder: Path
    temperatures: int = 0  # of parallel tempering
    searches: bool = True  # whether Harmonium keeps its default scouts for word counts, which the peers lack

    @property
    def data(self) -> Path:
        return self.folder / "data.npy"

    @property
    def model(self) -> Path:
        return self.folder / "model.h5"

    @property
    def output(self) -> Path:
        return self.folder / "output.npy"
