"""A graph of layers to be trained jointly, as it is handed to a contestant."""

from dataclasses import dataclass
from pathlib import Path

from .work import BINARY, Units


@dataclass(frozen=True)
class Node:
    name: str
    size: int = 0  # 0 for an input, whose data decides
    below: tuple[str, ...] = ()
    units: Units = BINARY.hidden
    lateral: bool = False


@dataclass(frozen=True)
class GraphWork:
    nodes: tuple[Node, ...]
    rows: int  # in a batch, and chains
    sweeps: int
    passes: int  # of mean field, after the first
    length: int  # updates
    folder: Path

    def data(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    @property
    def model(self) -> Path:
        return self.folder / "trained/model.h5"

    @property
    def needs_mean_field(self) -> bool:
        hidden = {node.name for node in self.nodes if node.below}
        return any(node.lateral or hidden & set(node.below) for node in self.nodes if node.below)
