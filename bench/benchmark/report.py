"""The results as Markdown."""

import math

from .measure import HARMONIUM, Result
from .workers import BEST, OWN, PEERS

CONTESTANTS = [HARMONIUM, *(f"{peer}, {blas}" for peer in PEERS for blas in (OWN, BEST))]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def figure(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def heading(setting: dict[str, str]) -> str:
    titles = ["Case", "Task", "ms for each", *CONTESTANTS, *(f"Ratio to {peer}" for peer in PEERS)]
    facts = [f"- {name}: {value}" for name, value in setting.items()]
    note = "A ratio is the peer's time on its faster BLAS over Harmonium's."
    return "\n".join([*facts, "", note, "", line(titles), line(["---"] * 3 + ["---:"] * (len(titles) - 3))])


def row(result: Result) -> str:
    times = [figure(result.milliseconds[name]) if name in result.milliseconds else "-" for name in CONTESTANTS]
    ratios = [f"{result.ratios[peer]:.2f}x" if peer in result.ratios else "-" for peer in PEERS]
    return line([f"{result.case} {result.shape}", result.task, result.unit, *times, *ratios])
