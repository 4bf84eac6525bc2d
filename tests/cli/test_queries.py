"""evaluate, score, infer and sample on imported models, against enumeration."""

import shutil

import numpy as np
import pytest
from oracle import Rbm, counts, misfit
from support import HIDDEN_BIAS, INPUT, LAYER, VISIBLE_BIAS, WEIGHT, binary_rows, datasets, grey_rows, read_grey_png

RBM = Rbm.random(9, 5)
ROWS = np.random.default_rng(1).integers(2, size=(700, 9))
GIVEN = ["--data", "v=rows.npy"]
AIS = ["--chains", 256, "--steps", 300]


@pytest.fixture
def imported(work):
    work.import_model(RBM)
    work.save(rows=ROWS)
    return work


@pytest.fixture
def scaled(work):
    """The same model, for pictures of 3 x 3 with values up to 255."""
    work.import_model(RBM, f"{INPUT}.preprocess=[{{scale: 255}}]", f"{INPUT}.shape=[3, 3]")
    work.save(rows=ROWS * 255, unit=ROWS)
    return work


def test_an_imported_model_keeps_its_arrays(imported):
    found = imported.parameters()
    for name, given in {WEIGHT: RBM.weight, VISIBLE_BIAS: RBM.visible_bias, HIDDEN_BIAS: RBM.hidden_bias}.items():
        np.testing.assert_array_equal(found[name], given)


def test_exact_evaluation(imported):
    result = imported.result("evaluate", "run", *GIVEN)
    each = RBM.log_probability(ROWS)
    assert result["method"] == "exact"
    assert result["log_z"]["converged"] is True
    assert result["log_z"]["value"] == pytest.approx(RBM.log_z(), abs=1e-4)
    assert result["log_likelihood"] == {
        "value": pytest.approx(each.mean(), abs=1e-4),
        "standard_error": pytest.approx(each.std(ddof=1) / np.sqrt(len(each)), rel=1e-4),
        "rows": len(ROWS),
        "is_bound": False,
    }
    text = imported.run("evaluate", "run", *GIVEN).stdout
    assert f"{RBM.log_z():.3f}, exact" in text
    assert f"{each.mean():.3f} nats per row" in text


@pytest.mark.parametrize(("visible", "hidden", "spread"), [(1, 1, 1), (5, 70, 1), (70, 11, 1), (9, 5, 1000)])
def test_exact_log_z_of_other_shapes_and_huge_fields(work, visible, hidden, spread):
    rbm = Rbm.random(visible, hidden, spread)
    work.import_model(rbm)
    result = work.result("evaluate", "run", "--method", "exact")
    assert result["log_z"]["value"] == pytest.approx(rbm.log_z(), rel=1e-5)
    assert "log_likelihood" not in result


def test_ais_brackets_log_z(imported):
    result = imported.result("evaluate", "run", *GIVEN, "--method", "ais", *AIS)
    log_z = result["log_z"]
    assert (result["method"], result["chains"], result["steps"]) == ("ais", 256, 300)
    assert log_z["converged"] is True
    assert 128 < log_z["effective_chains"] <= 256
    assert log_z["low"] < RBM.log_z() < log_z["high"] < log_z["low"] + 0.2
    assert log_z["low"] < log_z["value"] < log_z["high"]
    assert log_z["reverse"] == pytest.approx(RBM.log_z(), abs=0.1)
    expected = -RBM.free_energy(ROWS).mean() - log_z["value"]
    assert result["log_likelihood"]["value"] == pytest.approx(expected, abs=1e-4)
    assert result["log_likelihood"]["is_bound"] is False


def test_ais_is_exact_without_weights(work):
    rbm = Rbm(np.zeros((9, 5)), RBM.visible_bias, RBM.hidden_bias)
    work.import_model(rbm)
    result = work.result("evaluate", "run", "--chains", 64, "--steps", 3)
    assert result["log_z"]["value"] == pytest.approx(rbm.log_z(), abs=1e-4)


def test_ais_is_exact_for_independent_units_that_fit_the_data(small):
    small.save(w=np.zeros((16, 6)), b=np.arange(6) - 2)
    small.run("train", "job.yaml", "stages=[]", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}")
    result = small.result("evaluate", "run", "--chains", 64, "--steps", 3)
    assert result["log_z"]["value"] == pytest.approx(small.rbm().log_z(), abs=1e-4)


def test_the_seed_changes_ais_and_defaults_to_that_of_the_job(imported):
    seeds = [[], ["--seed", 1], ["--seed", 2]]
    usual, one, two = (imported.result("evaluate", "run", *AIS, *seed)["log_z"]["value"] for seed in seeds)
    assert usual == one != two


def test_ais_that_is_too_short_says_so_and_gives_no_probabilities(work):
    work.import_model(Rbm.random(60, 60))
    work.save(rows=binary_rows(20, 60))
    short = ["evaluate", "run", *GIVEN, "--steps", 2]
    assert work.result(*short)["log_z"]["converged"] is False
    assert "NOT CONVERGED" in work.run(*short).stdout
    assert np.isnan(work.array("score", "run", *GIVEN)[:, 1]).all()


def test_score_takes_log_z_from_a_converged_evaluation(work):
    rbm, rows = Rbm.random(60, 60, spread=0.05), binary_rows(20, 60)
    work.import_model(rbm)
    work.save(rows=rows)
    assert np.isnan(work.array("score", "run", *GIVEN)[:, 1]).all()
    log_z = work.result("evaluate", "run", *AIS)["log_z"]
    assert log_z["converged"] is True
    expected = -rbm.free_energy(rows) - log_z["value"]
    np.testing.assert_allclose(work.array("score", "run", *GIVEN)[:, 1], expected, atol=1e-3)


def test_a_result_is_kept_for_its_own_model_data_and_settings(imported):
    command = ["evaluate", "run", *GIVEN, *AIS]
    result = imported.result(*command)
    (kept,) = (imported / "run/evaluations").iterdir()
    written = kept.stat().st_mtime_ns
    assert imported.result(*command) == result
    assert kept.stat().st_mtime_ns == written
    assert imported.result(*command[:-1], 301)["log_z"] != result["log_z"]

    imported.import_model(Rbm.random(9, 5, seed=1), run="other")
    shutil.copytree(imported / "run/evaluations", imported / "other/evaluations")
    assert imported.result("evaluate", "other", *command[2:])["log_z"] != result["log_z"]

    kept.write_text(kept.read_text()[:40])
    assert imported.result(*command) == result
    imported.save(rows=1 - ROWS)
    expected = RBM.log_probability(1 - ROWS).mean()
    assert imported.result(*command)["log_likelihood"]["value"] == pytest.approx(expected, abs=0.1)


def test_several_runs_give_a_result_each(imported):
    imported.import_model(Rbm.random(9, 5, seed=1), run="other")
    values = [result["log_z"]["value"] for result in imported.results("evaluate", "run", "other/model.h5")]
    assert values == pytest.approx([RBM.log_z(), Rbm.random(9, 5, seed=1).log_z()], abs=1e-4)


def test_score(imported):
    expected = np.column_stack([RBM.free_energy(ROWS), RBM.log_probability(ROWS)])
    np.testing.assert_allclose(imported.array("score", "run", *GIVEN), expected, atol=1e-4)


def test_probabilities_have_means_and_a_free_energy_but_no_likelihood(imported):
    rows = grey_rows(50, 9) / 255
    imported.save(rows=rows)
    assert "no likelihood" in imported.refusal("evaluate", "run", *GIVEN)
    np.testing.assert_allclose(imported.array("infer", "run", *GIVEN), RBM.hidden_means(rows), atol=1e-4)
    free_energy, log_probability = imported.array("score", "run", *GIVEN).T
    np.testing.assert_allclose(free_energy, RBM.free_energy(rows), atol=1e-3)
    assert np.isnan(log_probability).all()


def test_infer_in_both_directions(imported):
    hidden = imported.array("infer", "run", *GIVEN, "--layer", "h")
    np.testing.assert_allclose(hidden, RBM.hidden_means(ROWS), atol=1e-5)
    imported.save(hidden=hidden)
    visible = imported.array("infer", "run", "--data", "h=hidden.npy")
    np.testing.assert_allclose(visible, RBM.flipped().hidden_means(hidden), atol=1e-4)


@pytest.mark.parametrize("command", ["infer", "score"])
def test_a_row_gets_the_same_result_in_any_company(imported, command):
    whole = imported.array(command, "run", *GIVEN)
    imported.save(rows=ROWS[:-4:-1])
    np.testing.assert_array_equal(imported.array(command, "run", *GIVEN), whole[:-4:-1])


@pytest.mark.parametrize(
    ("command", "name", "columns"),
    [
        (["infer", "run", *GIVEN], "h", [f"h_{i}" for i in range(5)]),
        (["score", "run", *GIVEN], "score", ["free_energy", "log_probability"]),
        (["sample", "run", "--sweeps", 5], "v", [f"v_{i}" for i in range(9)]),
    ],
)
def test_every_format_holds_the_same_numbers(imported, command, name, columns):
    expected = imported.array(*command)
    assert imported.run(*command, "-o", "out.h5").stdout == ""
    np.testing.assert_array_equal(datasets(imported / "out.h5")[name], expected)
    imported.run(*command, "--output", "out.csv")
    header, *lines = (imported / "out.csv").read_text().splitlines()
    table = np.loadtxt(lines, delimiter=",")
    assert header.split(",") == ["row", *columns]
    np.testing.assert_array_equal(table[:, 0], np.arange(len(expected)))
    np.testing.assert_array_equal(table[:, 1:].astype(expected.dtype), expected)


@pytest.mark.parametrize(("layer", "rbm"), [("v", RBM), ("h", RBM.flipped())])
def test_free_samples_follow_the_model(imported, layer, rbm):
    samples = imported.array("sample", "run", "-n", 5000, "--layer", layer)
    assert samples.shape == (5000, len(rbm.visible_bias))
    assert set(np.unique(samples)) == {0, 1}
    assert misfit(samples, rbm.distribution()) < 4


def test_samples_given_rows_follow_the_conditional_in_the_order_of_the_rows(imported):
    imported.save(rows=ROWS[:3])
    samples = imported.array("sample", "run", *GIVEN, "-n", 4000).reshape(3, 4000, 5)
    for row, drawn in zip(ROWS[:3], samples, strict=True):
        assert misfit(drawn, counts(row[None]) @ RBM.hidden_given_visible()) < 4
    np.testing.assert_allclose(
        imported.array("sample", "run", *GIVEN, "--means"), RBM.hidden_means(ROWS[:3]), atol=1e-5
    )


def test_seed_and_sweeps_change_the_samples(imported):
    usual = imported.array("sample", "run", "--sweeps", 5)
    assert usual.shape == (100, 9)
    assert np.array_equal(imported.array("sample", "run", "--sweeps", 5, "--seed", 1), usual)
    assert not np.array_equal(imported.array("sample", "run", "--sweeps", 5, "--seed", 0), usual)
    assert not np.array_equal(imported.array("sample", "run", "--sweeps", 6), usual)


def test_chains_that_have_not_mixed_are_reported(imported):
    assert "not mixed" not in imported.run("sample", "run", "-o", "out.npy").stderr
    two_deep_modes = Rbm(np.full((10, 10), 4.0), np.full(10, -20.0), np.full(10, -20.0))
    imported.import_model(two_deep_modes, run="stuck")
    assert "not mixed" in imported.run("sample", "stuck", "--sweeps", 50, "-o", "out.npy").stderr


def test_samples_are_in_the_units_and_shape_of_the_data(scaled):
    samples = scaled.array("sample", "run", "-n", 2000, "--sweeps", 50)
    assert samples.shape == (2000, 3, 3)
    assert set(np.unique(samples)) == {0, 255}
    means = scaled.array("sample", "run", "-n", 2000, "--sweeps", 50, "--means")
    assert len(np.unique(means)) > 20
    np.testing.assert_allclose(means.mean(0).ravel(), 255 * RBM.statistics(RBM.distribution())[1], atol=10)


def test_a_png_shows_the_sample(scaled):
    command = ["sample", "run", "-n", 1, "--sweeps", 5, "--means"]
    (sample,) = scaled.array(*command)
    scaled.run(*command, "-o", "out.png")
    picture = read_grey_png(scaled / "out.png")
    centres = [[int(size * share) for share in (0.3, 0.5, 0.7)] for size in picture.shape]
    assert np.ptp(sample) > 100
    np.testing.assert_allclose(picture[np.ix_(*centres)], sample, atol=1)


@pytest.mark.parametrize("command", ["evaluate", "infer", "score", "sample"])
def test_given_rows_are_preprocessed_unless_they_already_are(scaled, command):
    def answer(*given):
        if command == "evaluate":
            return scaled.result(command, "run", *given)["log_likelihood"]
        return scaled.array(command, "run", *given).tolist()

    assert answer(*GIVEN) == answer("--data", "v=unit.npy", "--preprocessed")
    output = [] if command == "evaluate" else ["-o", "out.npy"]
    assert "--preprocessed" in scaled.refusal(command, "run", "--data", "v=unit.npy", *output)


@pytest.mark.parametrize("command", ["infer", "score", "sample"])
def test_split_and_at_choose_the_rows_and_the_model(small, command):
    small.run("train", "job.yaml", "checkpoint.archive=8", "stages.0.optimizer.rate=2")
    last = small.array(command, "run", "--split", "test")
    assert np.array_equal(small.array(command, "run", "--data", "v=test.npy"), last)
    assert [len(small.array(command, "run", "--split", split)) for split in ("train", "valid")] == [82, 21]
    early = small.array(command, "run", "--split", "test", "--at", 8)
    assert np.array_equal(small.array(command, min((small / "run/archive").iterdir()), "--split", "test"), early)
    assert not np.array_equal(early, last)


def test_evaluate_at_archived_updates(small):
    small.run("train", "job.yaml", "checkpoint.archive=8")
    results = small.results("evaluate", "run", "--at", "all")
    assert [result["update"] for result in results] == [8, 16, 20]
    assert small.result("evaluate", "run", "--at", 16) == results[1]
    for result in results:
        expected = small.rbm(result["model"]).log_probability(np.load(small / "test.npy")).mean()
        assert result["log_likelihood"]["value"] == pytest.approx(expected, abs=1e-4)


def test_the_splits_cover_each_row_once(trained):
    def total(*rows):
        likelihood = trained.result("evaluate", "run", *rows)["log_likelihood"]
        return likelihood["value"] * likelihood["rows"]

    assert total("--split", "train") + total("--split", "valid") == pytest.approx(total("--data", "v=train.npy"))
    assert total() == total("--split", "test") == total("--data", "v=test.npy")


def test_sampled_rows_score_alike_in_every_split(small):
    small.save(grey=grey_rows(50, 16))
    data = "data={train: {v: grey.npy}, valid: {v: grey.npy}, test: {v: grey.npy}}"
    small.run("train", "job.yaml", data, f"{INPUT}.preprocess=[{{scale: 255}}, {{binarize: {{method: sample}}}}]")
    valid, test = (small.array("score", "run", "--split", split) for split in ("valid", "test"))
    assert np.array_equal(valid, test)
    assert small.result("evaluate", "run")["log_likelihood"]["value"] == pytest.approx(test[:, 1].mean())
