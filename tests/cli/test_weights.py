"""Row weights, and the penalties that must keep a run's bits."""

import numpy as np
import pytest
from oracle import states
from support import INPUT, LAYER, binary_rows

WEIGHTS = np.arange(103) % 4


def test_a_weighted_row_is_learnt_as_often_as_it_weighs(work):
    work.save(train=np.array([[0, 0], [1, 0], [0, 1], [1, 1]] * 32), w=np.tile([0.5, 0.1, 0.15, 0.25], 32))
    work.write_job(3, data={"train": {"v": "train.npy", "weight": "w.npy"}}, stages=[{"updates": 6000}])
    work.run("train", "job.yaml", "stages.0.sampler.sweeps=2", "stages.0.optimizer.rate=1")
    np.testing.assert_allclose(work.rbm().distribution(), [0.5, 0.1, 0.15, 0.25], atol=0.01)


def test_reweighting_counts_rows_that_are_alike_once(work):
    work.save(train=np.repeat(states(2), [90, 5, 4, 1], axis=0))
    work.write_job(2, data={"train": {"v": "train.npy"}, "reweight": 0.8}, stages=[{"updates": 2000}])
    assert "count as 4.0" in work.run("train", "job.yaml", "stages.0.sampler.sweeps=2").stderr
    np.testing.assert_allclose(work.rbm().distribution(), 0.25, atol=0.02)


@pytest.mark.parametrize("units", ["bernoulli", "softmax"])
def test_reweighting_goes_by_the_sites_that_a_row_has(small, units):
    rows = binary_rows(300, 70) * (1 + (units == "softmax") * np.arange(70) % 3.0)
    rows[np.arange(70) >= np.random.default_rng(0).choice([0, 8, 30, 70], size=(300, 1))] = np.nan
    small.save(train=rows)
    alike = (rows[:, None] == rows).sum(2) >= np.maximum(1, 0.9 * np.isfinite(rows).sum(1, keepdims=True) - 1e-6)
    keys = ["data.reweight=0.9", "data.valid=null", "data.test=null", f"{INPUT}.units={units}"]
    said = small.run("train", "job.yaml", *keys).stderr
    assert f"count as {(1 / np.maximum(1, alike.sum(1))).sum():.1f}" in said


def test_a_likelihood_is_the_weighted_mean(small):
    small.save(w=WEIGHTS, t=WEIGHTS[:37])
    small.run("train", "job.yaml", "data.valid={v: train.npy, weight: w.npy}", "data.test.weight=t.npy")
    for split, file, weights in ("valid", "train.npy", WEIGHTS), ("test", "test.npy", WEIGHTS[:37]):
        expected = np.average(small.rbm().log_probability(np.load(small / file)), weights=weights)
        assert small.result("evaluate", "run", "--split", split)["log_likelihood"]["value"] == pytest.approx(expected)


def test_all_of_it_keeps_its_bits_on_any_ranks_and_from_disk(small):
    small.save(w=WEIGHTS, other=WEIGHTS + 1, train=binary_rows(103, 16))
    stage = "{updates: 20, batch: 10, dropout: 0.2, sparsity: 0.1, sampler: fpcd, optimizer: {l1: 0.01, max_norm: 0.1}}"
    job = ["train", "job.yaml", "data.train.weight=w.npy", "data.reweight=0.9", f"stages.0={stage}"]
    small.run(*job)
    small.run(*job, "output=ranks", "--stop-after", 7, status=75)
    assert "not those that the run was trained on" in small.refusal("resume", "ranks", "data.train.weight=other.npy")
    small.run("resume", "ranks", "data.memory=1K", ranks=3)
    assert small.bits("ranks") == small.bits()


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["data.train.weight=negative.npy"], "negative weight"),
        (["data.train.weight=zeros.npy"], "weight 0"),
        (["data.train.weight=test.npy"], "one column"),
        (["data.valid.weight=zeros.npy"], "not both"),
        (["data.reweight=0.9", "data.train.v=grey.npy"], "first input"),
        (["stages.0.dropout=0.5", f"{LAYER}.units=spin"], "bernoulli"),
        (["stages.0.sparsity=0.1", f"{LAYER}.units=gaussian"], "relu"),
        (["stages.0.sparsity=5"], "below 1"),
    ],
)
def test_what_makes_no_sense_is_refused(small, overrides, words):
    small.save(negative=WEIGHTS - 1, zeros=WEIGHTS * 0, grey=binary_rows(103, 16) / 2)
    assert words in small.refusal("train", "job.yaml", *overrides)
