"""The cases and tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import datasets
from .work import BINARY, Family, Kind, Units, Work

PEER_SHARE = 50  # a peer's loop is this many times shorter than Harmonium's run
FEWEST_STEPS = 2
FEWEST_AIS_STEPS = 400  # a real run has thousands, which dwarf the time to load the model
FEWEST_PEER_AIS_STEPS = 20


@dataclass(frozen=True)
class Task:
    name: str
    kind: Kind
    unit: str  # what a time is given for
    sweeps: int = 0
    rows: int = 0  # 0 for the case's batch
    share: float = 1  # of the case's length
    temperatures: int = 0
    searches: bool = True


@dataclass(frozen=True)
class Case:
    name: str
    about: str
    load: Callable[[], Any]
    hidden: int
    batch: int
    length: int  # PCD-1 updates that take Harmonium a few seconds on one core
    tasks: tuple[str, ...]
    family: Family = BINARY


TASKS = (
    Task("pcd-1", "train", "update", sweeps=1),
    Task("pcd-10", "train", "update", sweeps=10, share=0.25),
    Task("no-scouts", "train", "update", sweeps=1, searches=False),
    Task("pt", "train", "update", sweeps=1, share=0.15, temperatures=10),
    Task("ais", "ais", "step", rows=128),
    Task("infer", "infer", "job"),
    Task("score", "score", "job"),
    Task("sample", "sample", "job", sweeps=100, rows=1024),
    Task("exact", "exact", "job"),
)

# Probabilities have no likelihood. `score` would include the exact sum on a small model.
TRAINING = ("pcd-1", "pcd-10")
CORE = (*TRAINING, "infer")
USUAL = (*CORE, "pt", "ais", "score", "sample")
SMALL = (*CORE, "ais", "sample", "exact")
LARGE = (*CORE, "ais", "score")


def _typed(
    name: str,
    about: str,
    load: Callable[[], Any],
    size: int,
    visible: Units,
    hidden: Units = BINARY.hidden,
    length: int = 4000,
) -> Case:
    tasks = (*TRAINING, "no-scouts") if visible.name == "replicated_softmax" else TRAINING
    return Case(name, about, load, size, 128, length, tasks, Family(visible, hidden))


CASES = (
    Case("mnist", "binarised MNIST", datasets.mnist, 500, 128, 10000, USUAL),
    Case("fashion", "Fashion-MNIST cut at 0.5", datasets.fashion, 500, 128, 4000, USUAL),
    Case("odd", "651 pixels of that", lambda: datasets.fashion_crop(651), 333, 100, 6000, USUAL),
    Case("small", "123 pixels of that", lambda: datasets.fashion_crop(123), 23, 128, 40000, SMALL),
    Case("grey", "Fashion-MNIST as probabilities", datasets.grey_fashion, 500, 128, 4000, CORE),
    Case("large", "random bits", lambda: datasets.random_bits(4096, 4096), 4096, 256, 80, LARGE),
    _typed(
        "spin", "Fashion-MNIST as spins, and hidden ones", datasets.fashion_spins, 500, Units("spin"), Units("spin")
    ),
    _typed("binomial", "Fashion-MNIST in 8 trials", lambda: datasets.fashion_counts(8), 500, Units("binomial", 8)),
    _typed("softmax", "the Kunitz domain", datasets.kunitz, 100, Units("softmax", 21), length=10000),
    _typed(
        "words",
        "20 Newsgroups, by replicated softmax",
        datasets.newsgroups,
        50,
        Units("replicated_softmax"),
        length=5000,
    ),
    _typed("gaussian", "Fashion-MNIST, standardised", datasets.fashion_reals, 500, Units("gaussian")),
    *(
        _typed(
            name, f"Kunitz, with {name} hidden units", datasets.kunitz, 100, Units("softmax", 21), Units(name), 10000
        )
        for name in ("nrelu", "relu", "drelu")
    ),
)


def work_for(case: Case, task: Task, folder: Path, scale: float) -> Work:
    length = max(FEWEST_AIS_STEPS if task.kind == "ais" else FEWEST_STEPS, round(case.length * task.share * scale))
    rows = task.rows or case.batch
    return Work(
        case.family, task.kind, case.hidden, rows, task.sweeps, length, folder, task.temperatures, task.searches
    )


def peer_length(work: Work) -> int:
    return max(FEWEST_PEER_AIS_STEPS if work.kind == "ais" else FEWEST_STEPS, work.length // PEER_SHARE)
