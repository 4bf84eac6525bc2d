"""The timed jobs of lean PyTorch, and their check."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..work import BINARY, Work
from . import torch_ops, torch_rbm, torch_units
from .common import Array, has_learnt, log_odds, read_rbm, stopwatch, toy_data, toy_model

multiplier: torch_ops.Multiplier = torch_ops.own_product


def start(best_blas: bool) -> None:
    global multiplier
    multiplier = torch_ops.openblas_product if best_blas else torch_ops.own_product
    torch.manual_seed(1)
    torch.set_flush_denormal(True)


def about() -> str:
    own = re.findall(r"BLAS_INFO=(\w+)", torch.__config__.show())
    blas = own if multiplier is torch_ops.own_product else ["products by OpenBLAS"]
    return ", ".join([torch.__version__, torch.backends.cpu.get_cpu_capability(), *blas])


def _write(work: Work, shape: tuple[int, ...], blocks: Iterable[Tensor]) -> None:
    with work.output.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for block in blocks:
            file.write(block.numpy().data)


def _train(work: Work) -> float:
    _, train = torch_rbm.trainer(multiplier, np.load(work.data), work)
    train(1)
    return stopwatch(lambda: train(work.length)) / work.length


def _ais(work: Work) -> float:
    base_bias = log_odds(np.load(work.data, mmap_mode="r")[:1000].mean(0))
    anneal = torch_rbm.annealer(multiplier, read_rbm(work.model), base_bias, work.rows)
    anneal(1)
    return stopwatch(lambda: anneal(work.length)) / work.length


def _infer(work: Work) -> float:
    model = read_rbm(work.model)

    def job() -> None:
        data = np.load(work.data, mmap_mode="c")
        _write(work, (len(data), work.hidden), torch_rbm.hidden_means(multiplier, model, data))

    return stopwatch(job)


def _score(work: Work) -> float:
    model = read_rbm(work.model)

    def job() -> None:
        data = np.load(work.data, mmap_mode="c")
        _write(work, (len(data),), torch_rbm.free_energies(multiplier, model, data))

    return stopwatch(job)


def _sample(work: Work) -> float:
    model = read_rbm(work.model)
    sample = torch_rbm.sampler(multiplier, model)
    return stopwatch(lambda: _write(work, (work.rows, len(model.weight)), sample(work.rows, work.sweeps)))


def _exact(work: Work) -> float:
    model = read_rbm(work.model)
    return stopwatch(lambda: torch_rbm.exact_log_z(model))


def _joined(blocks: Iterable[Tensor]) -> Array:
    return np.concatenate([block.numpy().copy() for block in blocks])


def _draws_rightly(drawer: torch_ops.Drawer) -> bool:
    means, states = torch.linspace(0, 1, 9), torch.empty(20001, 9)
    drawer(states)(means.repeat(len(states), 1))
    return bool(torch.allclose(states.mean(0), means, atol=0.02))


def _learns(sweeps: int, temperatures: int = 0) -> bool:
    work = Work(BINARY, "train", 16, 100, sweeps, 0, Path(), temperatures)
    model, train = torch_rbm.trainer(multiplier, toy_data(), work)
    train(3000)
    return has_learnt(model)


def check() -> list[str]:
    model, data = toy_model(), toy_data()
    annealed = torch_rbm.annealer(multiplier, model, log_odds(data.mean(0)), 256)(300)
    samples = _joined(torch_rbm.sampler(multiplier, model)(10000, 30))
    means = _joined(torch_rbm.hidden_means(multiplier, model, data))
    energies = _joined(torch_rbm.free_energies(multiplier, model, data))
    wide = 10 * torch.randn(4, 333)
    passed = {
        "draws": all(map(_draws_rightly, torch_ops.DRAWERS)),
        "softplus": torch.allclose(torch.nn.functional.softplus(wide).sum(1), torch_ops.softplus_sums(wide)),
        "training": _learns(1) and _learns(3),
        "tempering": _learns(1, 4),
        **{f"{name} units": torch_units.draws_fit_means(name) for name in torch_units.TYPES},
        "AIS": abs(annealed - model.log_z()) < 0.1,
        "the exact sum": abs(torch_rbm.exact_log_z(model) - model.log_z()) < 1e-4,
        "sampling": np.allclose(samples.mean(0), model.visible_means(), atol=0.03),
        "inference": np.allclose(means, model.hidden_means(data), atol=1e-5),
        "scoring": np.allclose(energies, model.free_energies(data), atol=1e-4),
    }
    return [name for name, right in passed.items() if not right]


def job_for(work: Work) -> Callable[[Work], float] | None:
    jobs = {"train": _train, "ais": _ais, "infer": _infer, "score": _score, "sample": _sample, "exact": _exact}
    return jobs[work.kind] if work.family == BINARY or work.kind == "train" else None
