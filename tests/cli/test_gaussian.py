"""Gaussian inputs, against sums over the hidden states in NumPy."""

import numpy as np
import pytest
from oracle import GaussianRbm, states
from support import INPUT, LAYER


def import_model(work, rbm, *overrides):
    work.save(w=rbm.weight, a=rbm.mean, s=rbm.log_variance, b=rbm.hidden_bias)
    source = {"units": "gaussian", "init": {"bias": "a.npy", "log_variance": "s.npy"}}
    work.write_job(len(rbm.hidden_bias), source, stages=[])
    work.run("train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}", *overrides)


def trained_model(work, run="run"):
    found = work.parameters(run)
    names = ("connections/v-h/weight", "layers/v/bias", "layers/v/log_variance", "layers/h/bias")
    return GaussianRbm(*(found[name].astype(float) for name in names))


def clusters(rows, seed=0):
    """Four of them, in columns of very different scales."""
    random = np.random.default_rng(seed)
    corners = random.integers(2, size=(rows, 2)) @ np.array([[4, 4, 0, 0], [0, -4, 4, 4]])
    return ((corners + random.normal(size=(rows, 4))) * [1, 100, 0.01, 7] + [0, 500, -0.1, 30]).astype(np.float32)


def test_queries_match_the_mixture(work):
    rbm = GaussianRbm.random(70, 4)
    rows = rbm.sample(50, seed=1).astype(np.float32)
    import_model(work, rbm)
    work.save(rows=rows, hidden=states(4))
    for method, tolerance in (["exact"], 1e-3), (["ais", "--steps", 500, "--chains", 200], 0.05):
        result = work.result("evaluate", "run", "--data", "v=rows.npy", "--method", *method)
        assert result["log_z"]["value"] == pytest.approx(rbm.log_z(), abs=tolerance)
        assert result["log_likelihood"]["value"] == pytest.approx(rbm.log_density(rows).mean(), abs=tolerance)
        assert result["log_likelihood"]["space"] == "file"
    expected = np.column_stack([-rbm.log_density(rows) - rbm.log_z(), rbm.log_density(rows)])
    np.testing.assert_allclose(work.array("score", "run", "--data", "v=rows.npy"), expected, atol=2e-3)
    np.testing.assert_allclose(work.array("infer", "run", "--data", "v=rows.npy"), rbm.hidden_means(rows), atol=1e-4)
    np.testing.assert_allclose(work.array("infer", "run", "--data", "h=hidden.npy"), rbm.centres(), atol=1e-4)


def test_samples_have_the_models_moments(work):
    rbm = GaussianRbm.random(5, 3)
    import_model(work, rbm)
    drawn, expected = work.array("sample", "run", "-n", 20000, "--sweeps", 40), rbm.sample(400000, seed=2)
    drawn, expected = ((each - expected.mean(0)) / expected.std(0) for each in (drawn, expected))
    np.testing.assert_allclose(drawn.mean(0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(expected.T), atol=0.05)


def test_defaults_learn_data_of_any_scale(work):
    """The true density gives -9.0, and independent columns -11.1."""
    work.save(train=clusters(2000), test=clusters(2000, seed=1))
    work.write_job(4, {"units": "gaussian"}, data={"train": {"v": "train.npy"}, "test": {"v": "test.npy"}})
    job = ["train", "job.yaml", "evaluate=[exact]", "stages=[{updates: 6000, sampler: {sweeps: 3}}]"]
    fixed = work.result(*job)["log_likelihood"]["value"]
    np.testing.assert_allclose(np.exp(trained_model(work).log_variance), clusters(2000).var(0), rtol=1e-4)
    learned = work.result(*job, f"{INPUT}.variance=learned", "stages.0.optimizer.rate=0.02", "output=learned")
    assert fixed > -11.1
    assert learned["log_likelihood"]["value"] > -9.6
    assert learned["log_likelihood"]["value"] == pytest.approx(
        trained_model(work, "learned").log_density(clusters(2000, seed=1)).mean(), abs=1e-3
    )


def test_resuming_keeps_the_bits_and_ranks_agree_to_rounding(work):
    work.save(train=clusters(200))
    source = {"units": "gaussian", "variance": "learned"}
    work.write_job(70, source, data={"train": {"v": "train.npy"}}, stages=[{"updates": 12, "optimizer": "sgd"}])
    work.run("train", "job.yaml")
    work.run("train", "job.yaml", "output=stopped", "--stop-after", 5, status=75)
    work.run("resume", "stopped", env={"OMP_NUM_THREADS": "2", "HARMONIUM_ISA": "base"})
    work.run("train", "job.yaml", "output=ranks", ranks=3)
    for name, values in work.parameters().items():
        assert work.parameters("stopped")[name].tobytes() == values.tobytes()
        np.testing.assert_allclose(work.parameters("ranks")[name], values, rtol=1e-4, atol=1e-5)


def test_what_cannot_be_modelled_is_refused(small):
    assert "no variance" in small.refusal("train", "job.yaml", f"{INPUT}.init.log_variance=train.npy")
    assert "variance" in small.refusal("train", "job.yaml", f"{INPUT}.variance=learned")
    small.save(train=clusters(50) + 1e4, test=clusters(50))
    assert "standardize" in small.refusal("train", "job.yaml", f"{INPUT}.units=gaussian")
