"""What training computes, against enumeration, and that it learns."""

import gzip
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from oracle import Rbm, counts
from support import INPUT, LAYER, SANITISED, binary_rows, grey_rows, idx_bytes

START = Rbm.random(6, 4, spread=0.7)
ROWS = binary_rows(100_000, 6)
DATA = counts(ROWS) / len(ROWS)
NOISE = 0.008  # five standard errors of a mean over that many chains


def first_step(work, **stage):
    """How the weights and the two biases move in one update on all the rows."""
    work.save(train=ROWS, w=START.weight, a=START.visible_bias, b=START.hidden_bias)
    stages = [{"updates": 1, "batch": len(ROWS), "centering": False, **stage}]
    work.write_job(4, {"init": {"bias": "a.npy"}}, data={"train": {"v": "train.npy"}}, stages=stages)
    work.run("train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}")
    end = work.rbm()
    return end.weight - START.weight, end.visible_bias - START.visible_bias, end.hidden_bias - START.hidden_bias


def gradient(negative):
    return [plus - minus for plus, minus in zip(START.statistics(DATA), START.statistics(negative), strict=True)]


def assert_close(step, expected, tolerance):
    for moved, wanted in zip(step, expected, strict=True):
        np.testing.assert_allclose(moved, wanted, atol=tolerance)


def test_well_mixed_chains_follow_the_gradient_of_the_likelihood(work):
    step = first_step(work, sampler={"sweeps": 20}, optimizer={"rate": 1, "weight_decay": 0.1})
    weight, visible, hidden = gradient(START.distribution())
    assert_close(step, [weight - 0.1 * START.weight, visible, hidden], NOISE)


@pytest.mark.parametrize("sweeps", [1, 2])
def test_cd_takes_its_sweeps_from_the_data(work, sweeps):
    step = first_step(work, sampler={"method": "cd", "sweeps": sweeps}, optimizer={"rate": 1, "weight_decay": 0})
    assert_close(step, gradient(DATA @ np.linalg.matrix_power(START.sweep(), sweeps)), NOISE)


def test_the_centred_step_is_stored_as_a_plain_model(work):
    step = first_step(work, centering=True, sampler={"sweeps": 20}, optimizer={"rate": 1, "weight_decay": 0})
    weight, visible, hidden = gradient(START.distribution())
    _, visible_mean, hidden_mean = START.statistics(DATA)
    weight = weight - np.outer(visible_mean, hidden) - np.outer(visible, hidden_mean)
    assert_close(step, [weight, visible - weight @ hidden_mean, hidden - visible_mean @ weight], 2 * NOISE)


def test_adam_starts_with_a_step_of_the_rate(work):
    optimizer = {"method": "adam", "rate": 0.01, "momentum": 0.9, "weight_decay": 0}
    step, *_ = first_step(work, sampler={"sweeps": 20}, optimizer=optimizer)
    weight, *_ = gradient(START.distribution())
    clear = np.abs(weight) > NOISE
    assert clear.sum() > 12
    np.testing.assert_allclose(step[clear], 0.01 * np.sign(weight[clear]), atol=1e-5)


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        ("0.1", lambda done: 0.1 * (1 - done)),
        ("{from: 0.1, to: 0.1}", lambda done: np.full_like(done, 0.1)),
        ("{from: 0.1, to: 0.02, over: 10}", lambda done: np.interp(done, [0, 0.5], [0.1, 0.02])),
        ("{from: 0.1, shape: cosine}", lambda done: 0.05 * (1 + np.cos(np.pi * done))),
        ("{from: 0.1, to: 0.001, shape: exponential}", lambda done: 0.1 * 0.01**done),
    ],
)
def test_rate_schedules(small, rate, expected):
    small.run("train", "job.yaml", f"stages.0.optimizer.rate={rate}", "monitor.every=1")
    np.testing.assert_allclose([line["rate"] for line in small.metrics()], expected(np.arange(20) / 20), rtol=1e-5)


@pytest.mark.parametrize("overrides", [[], ["stages=[{optimizer: adam}]"], [f"{LAYER}.init.weight=zeros.npy"]])
def test_the_defaults_beat_independent_units_on_held_out_rows(work, overrides):
    train, test = np.split(binary_rows(3500, 36), [3000])
    work.save(train=train, test=test, zeros=np.zeros((36, 12)))
    work.write_job(12, data={"train": {"v": "train.npy"}, "test": {"v": "test.npy"}}, evaluate=["exact"])
    reported = work.result("train", "job.yaml", *overrides)["log_likelihood"]["value"]
    means = train.mean(0)
    independent = (test @ np.log(means) + (1 - test) @ np.log1p(-means)).mean()
    best = -np.log(4) + 36 * (0.05 * np.log(0.05) + 0.95 * np.log(0.95))  # of the process that made the rows
    assert best - independent > 8
    assert reported == pytest.approx(work.rbm().log_probability(test).mean(), abs=0.01)
    assert reported > independent + 0.75 * (best - independent)


def test_the_format_of_the_data_does_not_matter(trained):
    rows = np.load(trained / "train.npy")
    trained.save(floats=np.asfortranarray(rows, ">f8"), flags=rows.astype(bool).reshape(-1, 4, 4))
    (trained / "idx.gz").write_bytes(gzip.compress(idx_bytes(rows)))
    with h5py.File(trained / "rows.h5", "w") as file:
        file["other"] = 1 - rows
        file.create_dataset("set/rows", data=rows, compression="gzip")
    for i, source in enumerate(["floats.npy", "flags.npy", "idx.gz", "rows.h5:/set/rows"]):
        trained.run("train", "job.yaml", f"data.train.v={source}", f"output=from-{i}")
        assert trained.bits(f"from-{i}") == trained.bits(), source


@pytest.mark.parametrize(
    ("steps", "by_hand"),
    [
        ("[{scale: 256}]", lambda grey: grey / 256),
        ("[{binarize: {threshold: 200}}]", lambda grey: grey > 200),
        ("[{scale: 255}, binarize]", lambda grey: grey > 127),
    ],
)
def test_preprocessing_equals_the_same_done_in_numpy(small, steps, by_hand):
    grey = grey_rows(103, 16)
    small.save(grey=grey, train=by_hand(grey))
    small.run("train", "job.yaml", "data.test=null")
    small.run("train", "job.yaml", "data.test=null", "data.train.v=grey.npy", f"{INPUT}.preprocess={steps}", "output=b")
    assert small.bits("b") == small.bits()


def test_binarizing_by_sampling_draws_afresh_each_epoch(work):
    work.save(train=np.full((1, 16), 0.5))
    stages = [{"epochs": 2000, "sampler": {"sweeps": 1, "chains": 16}, "optimizer": {"rate": 0.02}}]
    work.write_job(2, {"preprocess": [{"binarize": {"method": "sample"}}]}, data={"train": {"v": "train.npy"}})
    work.run("train", "job.yaml", f"stages={stages}")
    # One draw, seen again and again, would be learnt by heart.
    _, means, _ = work.rbm().statistics(work.rbm().distribution())
    np.testing.assert_allclose(means, 0.5, atol=0.1)


def test_divergence_fails_and_leaves_no_model(small):
    done = small.run("train", "job.yaml", "stages.0.optimizer.rate=1e30", status=1)
    assert re.search(r"update \d+ diverged.*lower the rate", done.stderr)
    assert not (small / "run/model.h5").exists()


@pytest.mark.skipif(SANITISED, reason="ASan holds on to freed memory")
def test_memory_does_not_grow_with_the_updates(small):
    # A child's ru_maxrss starts at its parent's size, which would hide the growth.
    def resident_kilobytes():
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    overrides = ["stages.0.sampler.sweeps=1", "monitor.every=100", "checkpoint={every: 1000, archive: 1000}"]
    with small.endless_training(*overrides) as process:
        small.wait_for_metrics(process, update=5000)
        early = resident_kilobytes()
        small.wait_for_metrics(process, update=small.metrics()[-1]["update"] + 60_000)
        assert resident_kilobytes() - early < 1000  # the smallest allocation, kept at each update, is twice this
