"""The likelihood during training, early stopping, the further monitors, and AIS along the training path."""

import numpy as np
import pytest
from oracle import Rbm
from support import INPUT, LAYER, STOPPED, binary_rows, datasets, grey_rows

TRAIN = ["train", "job.yaml", "data.valid={v: test.npy}"]
ANNEALED = "stages.0.track={chains: 64, steps: 40}"
LONGER = ["stages.0={updates: 400, batch: 50, sampler: {sweeps: 2}}", "monitor.every=50", "checkpoint.archive=50"]
GENTLY = "stages.0.optimizer.rate=0.005"  # a model that mixes well, and so needs few steps
OVERFITS = [*TRAIN, "data.train.v=few.npy", "stages.0={updates: 2000, patience: 3}", "monitor.every=10"]


def archived(update, run="run"):
    return f"{run}/archive/update-{update:015}.h5"


@pytest.fixture
def few(small):
    small.save(few=binary_rows(140, 16)[:8])
    return small


@pytest.mark.parametrize(("track", "tolerance"), [("auto", 1e-4), ("ais", 0.15)])
def test_the_tracked_likelihood_is_that_of_the_model_at_each_reading(small, track, tolerance):
    small.run(*TRAIN, *LONGER, f"stages.0.track={track}", f"stages.1={{updates: 50, track: {track}}}")
    assert len(small.metrics()) == 9
    for line in small.metrics():
        rbm = small.rbm(archived(line["update"]))
        assert line["log_z"]["trusted"]
        assert ("effective_chains" in line["log_z"]) == (track == "ais")
        assert line["log_z"]["value"] == pytest.approx(rbm.log_z(), abs=tolerance)
        for split, file in [("train", "train.npy"), ("valid", "test.npy")]:
            expected = rbm.log_probability(np.load(small / file)).mean()
            assert line[split]["log_likelihood"] == pytest.approx(expected, abs=tolerance)
    assert f"{line['valid']['log_likelihood']:.2f} valid, tracked" in small.run("status", "run").stdout


@pytest.mark.parametrize(
    "units",
    [
        [f"{INPUT}={{units: gaussian, variance: learned}}"],
        [f"{INPUT}={{units: binomial, trials: 3}}", f"{LAYER}.units=spin"],
        [f"{INPUT}.preprocess=[{{binarize: {{threshold: 1}}}}]", f"{LAYER}.units=drelu", GENTLY],
    ],
    ids=["gaussian", "binomial", "drelu"],
)
def test_the_tracker_and_the_path_agree_with_exact_sums_for_other_units(small, units):
    rows = grey_rows(140, 8) // 64
    small.save(train=rows[:103], test=rows[103:])
    stage = ["stages.0.optimizer.rate=0.02", "stages.0.track={chains: 256, steps: 100}"]
    exact = small.result(*TRAIN, *LONGER, *stage, *units, "evaluate=[exact]")
    assert small.metrics()[-1]["valid"]["log_likelihood"] == pytest.approx(exact["log_likelihood"]["value"], abs=0.25)
    along = small.result("evaluate", "run", "--method", "path", "--steps", 500)["log_z"]
    assert [along["value"], along["reverse"]] == pytest.approx([exact["log_z"]["value"]] * 2, abs=0.25)


def test_a_tracker_that_cannot_keep_up_says_so_and_names_no_best_model(small):
    rbm = Rbm.random(16, 6, spread=8)
    small.save(w=rbm.weight)
    done = small.run(*TRAIN, f"{LAYER}.init.weight=w.npy", "stages.0.track={steps: 1}", "stages.0.patience=2")
    assert "in doubt" in done.stderr
    assert not small.metrics()[-1]["log_z"]["trusted"]
    assert "in doubt" in small.run("status", "run").stdout
    assert "no best model" in small.refusal("evaluate", "run", "--at", "best")


def test_patience_ends_a_stage_with_its_best_model(few):
    result = few.result(*OVERFITS, "evaluate=[exact]")
    lines = few.metrics()
    best = max(lines, key=lambda line: line["valid"]["log_likelihood"])
    assert lines[-1]["update"] == best["update"] + 30 < 2000
    assert lines[-1]["best_update"] == best["update"]
    assert result["log_likelihood"]["value"] == pytest.approx(best["valid"]["log_likelihood"], abs=1e-4)
    assert few.result("evaluate", "run", "--at", "best")["update"] == best["update"]
    assert few.bits() == few.bits("run/archive/best.h5") == few.bits(archived(best["update"]))
    assert "already finished" in few.run(*OVERFITS).stderr

    few.run(*OVERFITS, "stages.0.patience=null", "stages.0.track=auto", "output=whole")
    assert few.measurements("whole")[: len(lines)] == few.measurements()
    assert few.bits("whole") != few.bits("whole/archive/best.h5")


def test_other_validation_rows_start_the_search_for_the_best_again(few):
    few.save(other=1 - binary_rows(140, 16))
    few.run(*OVERFITS, "--stop-after", 25, status=STOPPED)
    few.run("resume", "run", "data.valid.v=other.npy", "--stop-after", 35, status=STOPPED)
    before, after = few.metrics()[-2:]
    assert after["valid"]["log_likelihood"] < before["valid"]["log_likelihood"]
    assert after["best_update"] == 30


def test_tracking_keeps_its_bits_on_any_ranks_across_a_resume_and_leaves_training_alone(few):
    monitors = "monitor={every: 10, pseudo_likelihood: true, agreement: true}"
    job = [
        *OVERFITS,
        "stages.0.patience=30",
        "stages.0.track={chains: 50, steps: 2}",
        "stages.0.optimizer.rate=1",
        monitors,
    ]
    few.run(*job)
    few.run(*job, "output=moved", "--stop-after", 105, status=STOPPED)
    few.run("resume", "moved", ranks=3)
    assert few.measurements("moved") == few.measurements()
    first, second = (datasets(max((few / run / "checkpoints").iterdir()), "state") for run in ("run", "moved"))
    assert len(set(first["track/ancestors"])) < 50, "the chains were never resampled"
    for name in set(first) - {"seconds", "metrics_bytes"}:
        assert first[name].tobytes() == second[name].tobytes(), name
    few.run(
        *OVERFITS, "stages.0={updates: 2000, optimizer: {rate: 1}}", "output=plain", "--stop-after", 105, status=STOPPED
    )
    assert few.bits() == few.bits("moved")
    assert few.bits(min((few / "plain/checkpoints").iterdir())) == few.bits(min((few / "moved/checkpoints").iterdir()))


def test_pseudo_likelihood_and_agreement_match_numpy(small):
    small.run(*TRAIN, *LONGER, "monitor.pseudo_likelihood=true", "monitor.agreement=true")
    rbm, rows, line = small.rbm(), np.load(small / "train.npy"), small.metrics()[-1]
    gaps = [rbm.free_energy(rows) - rbm.free_energy(rows ^ flip) for flip in np.eye(16, dtype=rows.dtype)]
    assert line["train"]["pseudo_likelihood"] == pytest.approx(-np.logaddexp(0, gaps).sum(0).mean(), abs=1e-4)
    chains = datasets(small / "run/checkpoints/update-000000000000400.h5")["state/chains/v"]
    moments = [(each.mean(0), np.cov(each.T)[np.triu_indices(16, 1)]) for each in (rows, chains)]
    expected = [np.corrcoef(*pair)[0, 1] for pair in zip(*moments, strict=True)]
    assert [line["agreement"]["means"], line["agreement"]["pairs"]] == pytest.approx(expected, abs=1e-5)


def test_the_monitors_take_softmax_inputs_site_by_site(small):
    classes = binary_rows(103, 16).reshape(103, 8, 2) @ [1, 2]
    small.save(train=classes, test=classes)
    monitors = "monitor={pseudo_likelihood: true, agreement: true}"
    small.run(*TRAIN, *LONGER, f"{INPUT}={{units: softmax, states: 4}}", monitors)
    rbm, line = small.rbm(), small.metrics()[-1]

    def log_weights(site, state):
        return -rbm.free_energy(np.eye(4)[np.where(np.arange(8) == site, state, classes)].reshape(103, 32))

    totals = [np.logaddexp.reduce([log_weights(site, state) for state in range(4)]) for site in range(8)]
    assert line["train"]["pseudo_likelihood"] == pytest.approx((log_weights(-1, 0) - totals).sum(0).mean(), abs=1e-4)
    chains = datasets(small / "run/checkpoints/update-000000000000400.h5")["state/chains/v"]
    apart = np.arange(32)[:, None] // 4 < np.arange(32) // 4
    pairs = [np.cov(each.T)[apart] for each in (np.eye(4)[classes].reshape(103, 32), chains)]
    assert line["agreement"]["pairs"] == pytest.approx(np.corrcoef(*pairs)[0, 1], abs=1e-5)


def test_auto_takes_the_path_where_plain_ais_fails(work):
    """One hidden unit adds a narrow mode, which has half the weight all along the path and almost none when heated."""
    random = np.random.default_rng(0)
    work.save(train=random.random((300, 64)) < np.repeat([0.5, 0.95], [285, 15])[:, None], a=np.zeros(64))
    work.write_job(1, {"init": {"bias": "a.npy"}}, data={"train": {"v": "train.npy"}}, stages=[])
    for step in range(1, 11):
        weights = np.full((64, 1), 0.3 * step)
        work.save(w=weights, b=(np.log(2) - np.logaddexp(0, weights)).sum(0))
        job = ["train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}"]
        work.run(*job, f"output={step}")
    work.run(*job, "stages=[{updates: 10, optimizer: {rate: 0}}]")
    for step in range(1, 10):
        (work / f"{step}/model.h5").rename(work / archived(step))
    settings = ["evaluate", "run", "--chains", 256, "--steps", 600]
    plain = work.result(*settings, "--method", "ais")["log_z"]
    assert not plain["converged"]
    assert plain["value"] < work.rbm().log_z() - 0.5
    result = work.result(*settings)
    assert (result["method"], result["models"], result["log_z"]["converged"]) == ("path", 9, True)
    assert result["log_z"]["value"] == pytest.approx(work.rbm().log_z(), abs=0.3)
    assert work.result(*settings, "--method", "path", ranks=2)["log_z"] == result["log_z"]


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ([ANNEALED, f"{LAYER}.units=nrelu"], "relu"),
        ([ANNEALED, f"{INPUT}.units=replicated_softmax"], "evaluate --at all"),
        (["stages.0.patience=3", "data.valid=null"], "data.valid"),
        (["stages.0.track=exact", f"{INPUT}.units=gaussian", f"{LAYER}.size=100"], "use the method ais"),
        (["stages.0.track={method: exact, steps: 5}"], "steps"),
        (["monitor.pseudo_likelihood=true", f"{INPUT}.units=gaussian"], "monitor.agreement"),
        (["evaluate=[path]"], "checkpoint.archive"),
    ],
)
def test_check_refuses_what_cannot_be_measured(small, overrides, words):
    assert words in small.refusal("check", "job.yaml", *overrides)


def test_the_path_needs_archived_models(trained):
    assert "checkpoint.archive" in trained.refusal("evaluate", "run", "--method", "path")
