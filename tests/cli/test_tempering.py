"""Parallel and trajectory tempering through the command."""

import numpy as np
import pytest
from oracle import Rbm
from support import INPUT, LAYER, STOPPED, binary_rows, datasets

# 14 and 35 replicas: on three ranks, some ladders are whole and others are cut.
STAGES = [
    {"updates": 150, "batch": 20, "sampler": {"method": "pt", "sweeps": 2, "chains": 2, "temperatures": 7}},
    {"updates": 200, "batch": 7, "sampler": {"method": "ptt", "sweeps": 2, "chains": 7, "temperatures": 5}},
]


def whole_state(work, run):
    saved = datasets(max((work / run / "checkpoints").iterdir()))
    kept = ("model/", "state/chains/", "state/ladder/")
    return {name: saved[name].tobytes() for name in saved if name.startswith(kept)}


@pytest.mark.parametrize("units", ["bernoulli", "replicated_softmax"])
def test_the_same_bits_on_any_ranks_and_after_resuming(work, units):
    rows = binary_rows(100, 70)
    work.save(train=rows if units == "bernoulli" else rows * (1 + np.arange(100)[:, None] % 3))
    work.write_job(9, {"units": units}, data={"train": {"v": "train.npy"}}, stages=STAGES, monitor={"every": 50})
    work.run("train", "job.yaml")
    work.run("train", "job.yaml", "output=cut", "--stop-after", 77, status=STOPPED, env={"OMP_NUM_THREADS": "2"})
    work.run("resume", "cut", "--stop-after", 283, ranks=3, status=STOPPED)
    work.run("resume", "cut")
    assert whole_state(work, "cut") == whole_state(work, "run")
    assert work.measurements("cut") == work.measurements()

    heated, trajectory = work.metrics()[2]["ladder"], work.metrics()[-1]["ladder"]
    assert heated["round_trips"] > 0
    assert [len(heated["betas"]), len(heated["swap_rates"])] == [7, 6]
    assert not np.allclose(heated["betas"], np.linspace(0, 1, 7), atol=0.01), "the ladder has not adapted"
    assert 0 == trajectory["taken_at"][0] < trajectory["taken_at"][-2] <= trajectory["taken_at"][-1] == 199
    if units == "replicated_softmax":
        lengths = datasets(max((work / "run/checkpoints").iterdir()))["state/chains/v"].sum(axis=1).reshape(7, 5)
        assert (lengths == lengths[:, :1]).all()
        assert len(set(lengths[:, 0])) > 1
        plain, tempered = (work.array("sample", "run", "--sweeps", 9, *more) for more in ([], ["--temperatures", 3]))
        assert (tempered.sum(axis=1) == plain.sum(axis=1)).all()


def test_samples_weigh_the_modes_where_plain_chains_do_not_mix(work):
    """All off, or all on. Annealing alone freezes too early, where the shares are nearer to even."""
    work.import_model(Rbm(np.full((10, 10), 4.0), np.full(10, -19.85), np.full(10, -20.0)))
    exact = 1 / (1 + np.exp(-1.5))
    assert "--temperatures" in work.run("sample", "run", "--sweeps", 100, "-o", "out.npy").stderr

    done = work.run("sample", "run", "-n", 1500, "--temperatures", 6, "-o", "out.npy")
    assert "round trips" in done.stderr
    assert "warning" not in done.stderr
    samples = np.load(work / "out.npy")
    assert samples.mean() == pytest.approx(exact, abs=0.03)
    assert (work.array("sample", "run", "-n", 300, "--temperatures", 6, ranks=2) == samples[:300]).all()

    done = work.run("sample", "run", "-n", 1, "--temperatures", 2, "--sweeps", 100, "-o", "out.npy")
    assert "the ladders have not mixed" in done.stderr
    assert "more --temperatures" in done.stderr


def two_clusters():
    """Four rows in five are near one pattern, and the others near its image in 36 of the 48 bits."""
    random = np.random.default_rng(0)
    rows = (random.random((1500, 1)) < 0.2) & (np.arange(48) < 36)
    return rows ^ (np.arange(48) % 3 == 0) ^ (random.random(rows.shape) < 0.02)


@pytest.mark.parametrize(
    ("visible", "hidden", "sampler"),
    [("spin", "spin", "pcd"), ("spin", "bernoulli", "fpcd"), ("bernoulli", "bernoulli", "pcd")],
)
def test_plain_chains_weigh_two_mirrored_clusters(work, visible, hidden, sampler):
    """The rows' entropy is 5.2 nats."""
    work.save(train=two_clusters())
    work.write_job(12, data={"train": {"v": "train.npy"}}, stages=[{"updates": 900, "batch": 64, "sampler": sampler}])
    job = ["train", "job.yaml", f"{INPUT}.units={visible}", f"{LAYER}.units={hidden}"]
    work.run(*job)
    assert work.result("evaluate", "run", "--split", "train")["log_likelihood"]["value"] > -7
    if sampler == "fpcd":
        work.run(*job, "output=cut", "--stop-after", 850, status=STOPPED)
        work.run("resume", "cut", ranks=3)
        assert work.bits("cut") == work.bits()


def test_evaluate_says_when_independent_units_are_better(work):
    rows = two_clusters()
    work.save(train=rows, a=np.where(np.arange(48) % 3 == 0, 9, -9))
    work.write_job(1, data={"train": {"v": "train.npy"}}, stages=[])
    work.run("train", "job.yaml")
    assert "worse" not in work.run("evaluate", "run", "--split", "train").stdout
    work.run("train", "job.yaml", f"{INPUT}.init.bias=a.npy", "output=collapsed")
    said = work.run("evaluate", "collapsed", "--split", "train").stdout
    assert "worse than independent units" in said
    assert "`sampler: pt`" in said


def test_what_cannot_be_tempered_is_refused(small):
    noisy = f"{LAYER}.units=nrelu"
    for method in ("pt", "ptt"):
        said = small.refusal("check", "job.yaml", noisy, f"stages.0.sampler={method}")
        assert "tempering needs an energy" in said
        assert said.endswith("relu")
    assert "at least 4" in small.refusal("check", "job.yaml", "stages.0.sampler={method: ptt, temperatures: 3}")
    assert "no effect" in small.refusal("check", "job.yaml", "stages.0.sampler.temperatures=4")

    small.run("train", "job.yaml", noisy)
    sample = ["sample", "run", "-o", "out.npy", "--temperatures"]
    assert "tempering needs an energy" in small.refusal(*sample, 4)
    assert "from 2 to 256" in small.refusal(*sample, 1)
    assert "free samples" in small.refusal(*sample, 4, "--split", "test")


def test_trajectory_tempering_takes_counts_and_resumes(small):
    job = ["train", "job.yaml", "model.pathways.v.input.units=replicated_softmax", "stages.0.sampler=ptt"]
    small.run(*job)
    small.run(*job, "output=stopped", "--stop-after", 7, status=75)
    small.run("resume", "stopped")
    assert small.bits("stopped") == small.bits()
