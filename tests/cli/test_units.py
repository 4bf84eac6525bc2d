"""Unit types through the command. tests/model/ holds their mathematics to an oracle."""

import numpy as np
import pytest
from support import INPUT, LAYER, binary_rows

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
