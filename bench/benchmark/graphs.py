"""Times joint training of deep and lateral machines beside lean PyTorch, on its own BLAS and on the best OpenBLAS.
Each figure is the median of interleaved rounds, in ms for an update of 128 rows and chains, with 5 sweeps and up to 10
passes of mean field.

Both start from a model that Harmonium has trained, since mean field settles at once on random weights. Harmonium is
timed as a whole process with its defaults, and passes over rows that have settled. PyTorch is timed warm, and takes the
passes that a batch needs.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import datasets, machine, workers
from .command import BUILT, Harmonium
from .datasets import MissingDataError
from .graph_work import GraphWork, Node
from .work import BenchError, Units

PEER_SHARE = 15


@dataclass(frozen=True)
class Case:
    inputs: dict[str, Callable[[], Any]]
    nodes: tuple[Node, ...]
    length: int


def _stack(lower: str, *sizes: int) -> list[Node]:
    names = [lower, *(f"{lower}{level + 1}" for level in range(len(sizes)))]
    return [Node(name, size, (below,)) for below, name, size in zip(names, names[1:], sizes, strict=False)]


CASES = {
    "dbm": Case({"v": datasets.mnist}, (Node("v"), *_stack("v", 500, 1000)), 1000),
    "three-deep": Case({"v": lambda: datasets.fashion_crop(651)}, (Node("v"), *_stack("v", 333, 200, 450)), 1500),
    "multimodal": Case(
        {"image": lambda: datasets.fashion_reals()[:10000], "text": lambda: datasets.newsgroups()[:10000]},
        (
            Node("image", units=Units("gaussian")),
            Node("text", units=Units("replicated_softmax")),
            *_stack("image", 512),
            *_stack("text", 256),
            Node("joint", 512, ("image1", "text1")),
        ),
        600,
    ),
    "general": Case({"v": datasets.mnist}, (Node("v", lateral=True), Node("h", 300, ("v",), lateral=True)), 600),
    "visible": Case({"v": datasets.fashion}, (Node("v", lateral=True),), 1000),
    "potts": Case({"v": datasets.kunitz}, (Node("v", units=Units("softmax", 21), lateral=True),), 600),
}


def _job(work: GraphWork, trained: bool) -> Path:
    def keys(node: Node) -> dict[str, object]:
        return {**node.units.in_job(), "lateral": node.lateral}

    inputs = [node for node in work.nodes if not node.below]
    fusion = [
        {"name": node.name, "size": node.size, "from": node.below, **keys(node)} for node in work.nodes if node.below
    ]
    model: dict[str, object] = {"pathways": {node.name: {"input": keys(node)} for node in inputs}, "fusion": fusion}
    stage = {"updates": work.length, "batch": work.rows, "sampler": {"method": "pcd", "sweeps": work.sweeps}}
    stages = [{**stage, "mean_field": work.passes} if work.needs_mean_field else stage]
    if trained:
        model["from"] = str(work.model)
    elif len(fusion) > 1:
        stages.insert(0, {**stage, "objective": "pretrain"})
    data = {"train": {node.name: str(work.data(node.name)) for node in inputs}}
    output = work.folder / "run" if trained else work.model.parent
    shutil.rmtree(output, ignore_errors=True)
    path = work.folder / "job.yaml"
    path.write_text(json.dumps({"output": str(output), "model": model, "data": data, "stages": stages}))
    return path


def _contest(harmonium: Harmonium, peers: list[workers.Worker], case: Case, rounds: int) -> list[float]:
    import numpy as np

    with tempfile.TemporaryDirectory(prefix="harmonium-bench-") as name:
        work = GraphWork(case.nodes, rows=128, sweeps=5, passes=10, length=case.length, folder=Path(name))
        for layer, load in case.inputs.items():
            np.save(work.data(layer), load())
        harmonium.seconds("train", _job(work, trained=False))
        times = [
            [
                harmonium.seconds("train", _job(work, trained=True)) / work.length,
                *(peer.ask("time", replace(work, length=work.length // PEER_SHARE)) for peer in peers),
            ]
            for _ in range(rounds)
        ]
    return [1e3 * statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser("bench/run graphs", description=__doc__, allow_abbrev=False)
    parser.add_argument("--harmonium", type=Path, default=BUILT, metavar="PATH")
    parser.add_argument("--python", metavar="PATH", help="one that has the peers")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument("--rounds", type=int, default=3, metavar="N")
    parser.add_argument("--case", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    plain = machine.plain_environment(options.threads)
    harmonium = Harmonium(options.harmonium.resolve(), plain)
    with workers.started(plain, machine.best_blas(plain), {"PyTorch": "torch_graph"}) as peers:
        for peer in peers:
            if faults := peer.ask("check"):
                raise BenchError(f"{peer.name}: wrong results: {'; '.join(faults)}")
        print(f"| Case | Harmonium | {' | '.join(peer.name for peer in peers)} | Ratio |\n|---|--:|--:|--:|--:|")
        for name in options.case:
            ours, *theirs = _contest(harmonium, peers, CASES[name], options.rounds)
            cells = " | ".join(f"{each:.2f}" for each in (ours, *theirs))
            print(f"| {name} | {cells} | {min(theirs) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, MissingDataError) as error:
        sys.exit(f"bench: {error}")
