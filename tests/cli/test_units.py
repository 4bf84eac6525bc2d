"""Unit types through the command. tests/model/ holds their mathematics to an oracle."""

import numpy as np
import pytest
from scipy.stats import binom, norm
from support import INPUT, LAYER, WEIGHT, binary_rows

HIDDEN = ["spin", "binomial, trials: 3", "softmax, states: 4", "gaussian", "relu", "drelu"]


def hidden(units, size=3):
    return f"{LAYER}={{name: h, size: {size}, units: {units}}}"


@pytest.mark.parametrize("units", HIDDEN)
def test_hidden_units_learn_by_default_and_resume(small, units):
    ones = binary_rows(1000, 16).mean(0)
    independent = (ones * np.log(ones) + (1 - ones) * np.log(1 - ones)).sum()
    small.save(train=binary_rows(1000, 16), test=binary_rows(1000, 16))
    job = ["train", "job.yaml", hidden(units), "stages=[{updates: 1500, sampler: {sweeps: 2}}]", "evaluate=[exact]"]
    assert small.result(*job)["log_likelihood"]["value"] > independent + 1.5
    small.run(*job, "output=stopped", "--stop-after", 700, status=75)
    small.run("resume", "stopped")
    for name, values in small.parameters().items():
        assert small.parameters("stopped")[name].tobytes() == values.tobytes()
    assert small.array("infer", "run", "--split", "test").shape[1:] == ((3, 4) if "softmax" in units else (3,))


@pytest.mark.parametrize("units", ["spin", "binomial, trials: 5", "replicated_softmax", "gaussian, variance: learned"])
def test_the_likelihood_of_independent_units(small, units):
    rows = binary_rows(2000, 16) * (1 if units == "spin" else 1 + np.arange(2000)[:, None] % 3)
    small.save(train=rows, test=rows)
    steps = ", preprocess: [{scale: 2}]" if "gaussian" in units else ""
    job = ["train", "job.yaml", f"{INPUT}={{units: {units}{steps}}}", "data.valid=null", "evaluate=[exact]"]
    means = rows.mean(0)
    if "gaussian" in units:
        expected = norm.logpdf(rows, means, rows.std(0))
    elif "softmax" in units:
        expected = rows * np.log(means / means.sum())
    else:
        trials = 5 if "trials" in units else 1
        expected = binom.logpmf(rows, trials, means / trials)
    assert small.result(*job)["log_likelihood"]["independent"] == pytest.approx(expected.sum(1).mean(), abs=0.01)


def test_binomial_counts_keep_their_bits_on_any_ranks(small):
    counts = np.random.default_rng(0).binomial(9, 0.2 + 0.6 * binary_rows(200, 16))
    small.save(train=counts, test=counts)
    job = ["train", "job.yaml", f"{INPUT}={{units: binomial, trials: 9}}", hidden("spin", 70)]
    small.run(*job)
    small.run(*job, "output=ranks", ranks=3)
    assert small.bits("ranks") == small.bits()
    assert set(np.unique(small.array("sample", "run", "--sweeps", 10))) == set(range(10))
    assert "0 to 8" in small.refusal(*job, f"{INPUT}.trials=8", "output=other")
    assert "at most 512" in small.refusal(*job, f"{INPUT}.trials=1024", "stages.0.sampler.chains=513", "output=other")


def test_units_without_an_energy_train_but_have_no_likelihood(small):
    assert "relu" in small.refusal("check", "job.yaml", hidden("nrelu"), "evaluate=[ais]")
    small.run("train", "job.yaml", hidden("nrelu"))
    assert small.metrics()[-1]["train"]["free_energy"] is None
    assert "energy" in small.refusal("score", "run", "--split", "test", "-o", "out.npy")
    assert small.array("sample", "run", "--sweeps", 4).shape == (100, 16)


@pytest.mark.parametrize(("units", "verdict"), [("gaussian", "Z is infinite"), ("relu", "Z may be infinite")])
def test_an_infinite_z_is_said_even_where_the_determinant_is_positive(work, units, verdict):
    work.save(w=1.5 * np.eye(2))
    work.write_job(2, {"units": "gaussian"}, stages=[])
    work.run("train", "job.yaml", hidden(f"{units}, init: {{weight: w.npy}}", 2))
    assert verdict in work.run("evaluate", "run", status=2).stderr
    assert verdict in work.refusal("sample", "run", "-o", "out.npy")


def test_chains_that_run_away_have_not_mixed(work):
    """These units have no Z to check."""
    work.save(w=1.5 * np.eye(2))
    work.write_job(2, {"units": "gaussian"}, stages=[])
    work.run("train", "job.yaml", hidden("nrelu, init: {weight: w.npy}", 2))
    for options in [], ["--sweeps", 400]:
        assert "not finite" in work.run("sample", "run", *options, "-o", "out.npy", status=1).stderr
    work.save(gap=[[np.nan, 1]] * 20)
    assert "not finite" in work.run("sample", "run", "--data=v=gap.npy", "--layer=v", "-o", "out.npy", status=1).stderr
    assert not (work / "out.npy").exists()
    assert "have not mixed" in work.run("sample", "run", "--sweeps", 12, "-o", "out.npy").stderr


def largest_coupling(parameters):
    """Under 1 where the weights do not outweigh the least curvatures."""
    scales = np.exp(abs(parameters.get("layers/h/asymmetry", 0)) / 2)
    return np.linalg.norm(parameters[WEIGHT] * scales, 2)


@pytest.mark.parametrize(
    ("visible", "units", "size"),
    [("gaussian", "relu", 8), ("gaussian", "drelu", 45), ("relu", "relu", 30)],
)
def test_real_units_on_both_sides_train_to_a_finite_z(work, visible, units, size):
    random = np.random.default_rng(0)
    rows = random.exponential(size=(500, 3)) @ random.random((3, 36)) ** 3 + 0.1 * random.random((500, 36))
    work.save(train=rows)
    stages = [{"updates": 200, "batch": 32, "sampler": {"sweeps": 2}, "optimizer": {"rate": 0.02}}]
    work.write_job(size, {"units": visible}, data={"train": {"v": "train.npy"}}, stages=stages)
    work.run("train", "job.yaml", hidden(units, size), "checkpoint.archive=20")
    work.run("train", "job.yaml", hidden(units, size), "output=cut", "--stop-after", 120, status=75)
    work.run("resume", "cut")
    for name, values in work.parameters().items():
        assert work.parameters("cut")[name].tobytes() == values.tobytes()
    couplings = [largest_coupling(work.parameters(path)) for path in [*(work / "run/archive").iterdir(), "run"]]
    assert 0.999 < max(couplings) < 1
    result = work.result("evaluate", "run", "--split", "train", "--chains", 32, "--steps", 300)["log_likelihood"]
    assert result["value"] > result["independent"] + 5


@pytest.mark.parametrize("shape", [(50, 30), (30, 50)])
def test_only_the_directions_that_are_too_strong_are_lowered(work, shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    values = np.array([3, 1.5, 1.5, 1.5, 1.01, *np.linspace(0.99, 0, 22), 0, 0, 0])
    work.save(w=left * values @ right, train=np.random.default_rng(0).normal(size=(10, shape[0])))
    stages = [{"updates": 1, "optimizer": {"rate": 0}}]
    work.write_job(1, {"units": "gaussian"}, data={"train": {"v": "train.npy"}}, stages=stages)
    work.run("train", "job.yaml", hidden("gaussian, init: {weight: w.npy}", shape[1]))
    assert work.parameters()[WEIGHT] == pytest.approx(left * np.minimum(values, 0.999**0.5) @ right, abs=1e-4)


def test_double_rectified_units_are_imported_whole(small):
    small.run("train", "job.yaml", hidden("drelu"), "stages.0.optimizer.rate=0.1")
    trained = small.parameters()
    small.save(weight=trained[WEIGHT], **{name[7:].replace("/", "_"): trained[name] for name in trained})
    own = ", ".join(f"{name}: h_{name}.npy" for name in ("bias", "threshold", "asymmetry"))
    job = ["train", "job.yaml", "stages=[]", f"{INPUT}.init.bias=v_bias.npy"]
    small.run(*job, hidden(f"drelu, init: {{weight: weight.npy, {own}}}"), "output=copy")
    fused = f"model.fusion=[{{name: h, size: 3, from: v, units: drelu, init: {{weight: {{v: weight.npy}}, {own}}}}}]"
    small.run(*job, "model.pathways.v.layers=[]", fused, "output=fused")
    scores = [small.array("score", run, "--split", "test") for run in ("run", "copy", "fused")]
    np.testing.assert_array_equal(scores[1:], [scores[0]] * 2)
    assert "no threshold" in small.refusal(*job, f"{LAYER}.init.threshold=h_threshold.npy", "output=other")


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (f"{INPUT}.units=drelu", "are gaussian"),
        (f"{INPUT}.units=nrelu", "are relu"),
        (f"{LAYER}.units=replicated_softmax", "are softmax"),
        (f"{LAYER}.units=softmax", "states"),
        (f"{LAYER}.units=binomial", "trials"),
        (f"{LAYER}.states=3", "no effect"),
    ],
)
def test_a_combination_without_meaning_names_the_nearest(small, override, words):
    assert words in small.refusal("check", "job.yaml", override)
