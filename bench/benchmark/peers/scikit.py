"""scikit-learn's BernoulliRBM, in float32. Of the tasks, it has PCD-1 and inference."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import sklearn
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_info

from ..work import BINARY, Work
from .common import Array, Rbm, has_learnt, read_rbm, stopwatch, toy_data, toy_model


def start(best_blas: bool) -> None:
    """The environment has already chosen the BLAS."""
    sklearn.set_config(assume_finite=True)


def about() -> str:
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    names = {" ".join(filter(None, map(pool.get, ("internal_api", "version", "architecture")))) for pool in pools}
    return f"{sklearn.__version__}, NumPy {np.__version__}, with {' and '.join(sorted(names))}"


def _estimator(model: Rbm) -> BernoulliRBM:
    estimator = BernoulliRBM(len(model.hidden_bias))
    estimator.components_, estimator.intercept_visible_, estimator.intercept_hidden_ = model.weight.T, *model[1:]
    return estimator


def _train(work: Work) -> float | None:
    if work.sweeps != 1:
        return None
    data = np.load(work.data, mmap_mode="r")
    random = np.random.default_rng(1)
    rows = np.asarray(data[random.integers(len(data), size=work.length * work.rows)], np.float32)
    estimator = BernoulliRBM(work.hidden, batch_size=work.rows, n_iter=1, random_state=1).fit(rows[: work.rows])

    def loop() -> None:
        # The loop of `fit`, without its drawing of initial weights. `partial_fit` would widen to float64.
        for first in range(0, len(rows), work.rows):
            estimator._fit(rows[first : first + work.rows], legacy_random)

    legacy_random = np.random.RandomState(1)
    return stopwatch(loop) / work.length


def _transform(estimator: BernoulliRBM, source: Path) -> Array:
    return np.asarray(estimator.transform(np.asarray(np.load(source, mmap_mode="r"), np.float32)))


def _infer(work: Work) -> float:
    estimator = _estimator(read_rbm(work.model))
    return stopwatch(lambda: np.save(work.output, _transform(estimator, work.data)))


def check() -> list[str]:
    model, data = toy_model(), toy_data().astype(np.float32)
    fitted = BernoulliRBM(16, batch_size=250, n_iter=400, random_state=1).fit(data)
    passed = {
        "training": has_learnt(Rbm(fitted.components_.T, fitted.intercept_visible_, fitted.intercept_hidden_)),
        "inference": np.allclose(_estimator(model).transform(data), model.hidden_means(data), atol=1e-5),
    }
    return [name for name, right in passed.items() if not right]


def job_for(work: Work) -> Callable[[Work], float | None] | None:
    jobs = {"train": _train, "infer": _infer}
    return jobs.get(work.kind) if work.family == BINARY and not work.temperatures else None
