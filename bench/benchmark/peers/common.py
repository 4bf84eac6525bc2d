"""A binary RBM's parameters, its enumeration in float64 for the checks, and a stopwatch."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Rbm(NamedTuple):
    weight: Array  # visible by hidden
    visible_bias: Array
    hidden_bias: Array

    def hidden_means(self, rows: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-(rows.astype(float) @ self.weight + self.hidden_bias))))

    def free_energies(self, rows: Array) -> Array:
        rows = rows.astype(float)
        return np.asarray(-rows @ self.visible_bias - np.logaddexp(0, rows @ self.weight + self.hidden_bias).sum(1))

    def log_z(self) -> float:
        return float(np.logaddexp.reduce(-self.free_energies(all_states(len(self.weight)))))

    def visible_means(self) -> Array:
        states = all_states(len(self.weight))
        return np.asarray(np.exp(-self.free_energies(states) - self.log_z()) @ states)

    def log_likelihood(self, rows: Array) -> float:
        return float(-self.free_energies(rows).mean()) - self.log_z()


def all_states(units: int) -> Array:
    return np.array(list(itertools.product((0, 1), repeat=units)), np.uint8).reshape(2**units, units)


def read_rbm(path: Path) -> Rbm:
    with h5py.File(path) as file:
        names = ("connections/v-h/weight", "layers/v/bias", "layers/h/bias")
        return Rbm(*(file[f"model/{name}"][()] for name in names))


def log_odds(means: Array) -> Array:
    means = means.clip(1e-3, 1 - 1e-3)
    return np.asarray(np.log(means / (1 - means)), np.float32)


def toy_model() -> Rbm:
    random = np.random.default_rng(1)
    return Rbm(*(random.normal(0, 0.6, shape).astype(np.float32) for shape in ((12, 13), 12, 13)))


def toy_data() -> Array:
    """Four patterns of 12 bits, with noise. Independent units score -8.3 on them, and their source about -6.4."""
    random = np.random.default_rng(2)
    patterns = np.array([[0, 0, 0] * 4, [0, 1, 1] * 4, [1, 0, 1] * 4, [1, 1, 0] * 4], np.uint8)
    return np.asarray(patterns[random.integers(4, size=1000)] ^ (random.random((1000, 12)) < 0.15))


def has_learnt(model: Rbm) -> bool:
    return model.log_likelihood(toy_data()) > -7.4


def stopwatch(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
