"""Preprocessing as the command does it, against NumPy."""

import numpy as np
import pytest
from support import INPUT, LAYER, datasets

WEIGHT = 1 / 16


def train(work, steps, units, *overrides, ranks=1, **keys):
    """Each hidden unit sees one value of the input layer, so that `infer` shows what the steps made."""
    work.save(w=WEIGHT * np.eye(units), zeros=np.zeros(units))
    init = {"bias": "zeros.npy", "log_variance": "zeros.npy"}
    source = {"units": "gaussian", "preprocess": steps, "init": init, **keys}
    work.write_job(units, source, data={"train": {"v": "train.npy"}}, stages=[])
    work.run("train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: zeros.npy}}", *overrides, ranks=ranks)


def preprocessed(work, *rows, run="run"):
    means = work.array("infer", run, *rows).astype(float)
    return np.log(means / (1 - means)) / WEIGHT


def real_rows(rows, *shape, seed=0):
    """Positive, correlated, and with means far from 0."""
    width = np.prod(shape)
    mixed = np.random.default_rng(seed).normal(size=(rows, width)).cumsum(1) / np.sqrt(np.arange(width) + 1)
    return (20 + 3 * mixed).reshape(rows, *shape).astype(np.float32)


def flat(rows):
    return rows.reshape(len(rows), -1)


def centred(rows):
    return flat(rows) - flat(rows).mean(1, keepdims=True)


def whitened(fitted, rows, method="zca", components=None, epsilon=0):
    variances, axes = np.linalg.eigh(np.cov(flat(fitted).T, bias=True))
    variances, axes = variances[::-1][:components], axes[:, ::-1][:, :components]
    axes = axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])])
    white = flat(rows - fitted.mean(0)) @ axes / np.sqrt(variances + epsilon)
    return white @ axes.T if method == "zca" else white


INSIDE = np.arange(24).reshape(4, 6) % 5 < 2
# A step, and what it makes of the rows x after a fit on t.
STEPS = [
    ("standardize", lambda t, x: (x - t.mean(0)) / t.std(0)),
    ({"standardize": {"over": "all"}}, lambda t, x: (x - t.mean()) / t.std()),
    ("log_counts", lambda _, x: np.log1p(x)),
    ({"log_counts": {"round": True}}, lambda _, x: np.round(np.log1p(x))),
    ("square_root", lambda _, x: np.sqrt(x)),
    ({"contrast": {"epsilon": 2}}, lambda _, x: centred(x) / np.sqrt(flat(x).var(1, keepdims=True) + 2)),
    ({"contrast": {"divide": False}}, lambda _, x: centred(x)),
    ({"mask": {"file": "mask.npy"}}, lambda _, x: x[:, INSIDE]),
    ({"crop": {"size": [2, 3], "start": [2, 0]}}, lambda _, x: x[:, 2:, :3]),
    ({"downsample": {"by": [2, 3]}}, lambda _, x: x.reshape(-1, 2, 2, 2, 3).mean((2, 4))),
    ("whiten", whitened),
    ({"whiten": {"method": "pca", "components": 3, "epsilon": 5}}, lambda t, x: whitened(t, x, "pca", 3, 5)),
]


@pytest.mark.parametrize(("step", "oracle"), STEPS, ids=[str(step) for step, _ in STEPS])
def test_a_step_is_fitted_on_the_training_rows_and_kept_in_the_model(work, step, oracle):
    fitted, later = real_rows(200, 4, 6), real_rows(9, 4, 6, seed=1) + 1
    work.save(train=flat(fitted), later=later, mask=INSIDE)
    expected = flat(oracle(fitted.astype(float), later.astype(float)))
    train(work, [step], expected.shape[1], "data.test={v: later.npy}", shape=[4, 6])
    for name in ("train.npy", "mask.npy"):
        (work / name).unlink()
    assert preprocessed(work, "--data", "v=later.npy", run="run/model.h5") == pytest.approx(expected, abs=1e-4)


def test_held_out_rows_have_no_part_in_the_fit(work):
    work.save(train=real_rows(40, 5))
    train(work, ["standardize"], 5, "data.valid={fraction: 0.5}")
    rows = preprocessed(work, "--split", "train")
    assert len(rows) == 20
    assert np.stack([rows.mean(0), rows.std(0) - 1]) == pytest.approx(0, abs=1e-4)


def test_samples_and_scores_are_in_the_units_of_the_file(work):
    rows, hidden = real_rows(200, 4, 6), np.eye(3, 8)
    work.save(train=rows, hidden=hidden)
    train(work, [{"scale": 3}, {"crop": {"size": [2, 4]}}, "standardize", "whiten"], 8)
    kept = flat(rows[:, 1:3, 1:5]).astype(float)
    standard = (kept - kept.mean(0)) / kept.std(0)
    white = whitened(standard, standard)
    back, *_ = np.linalg.lstsq(white, kept - kept.mean(0), rcond=None)

    expected = np.zeros((3, 4, 6))
    expected[:, 1:3, 1:5] = (kept.mean(0) + WEIGHT * hidden @ back).reshape(3, 2, 4)
    assert work.array("sample", "run", "--data", "h=hidden.npy", "--means") == pytest.approx(expected, abs=1e-4)

    # Each value is on its own an even mixture of N(0, 1) and, with the weight exp(w² / 2), N(w, 1).
    density = np.exp(-(white**2) / 2) * (1 + np.exp(WEIGHT * white)) / np.sqrt(2 * np.pi) / (1 + np.exp(WEIGHT**2 / 2))
    in_file = np.log(density).sum(1) - np.linalg.slogdet(back)[1]
    assert work.array("score", "run", "--split", "train")[:, 1] == pytest.approx(in_file, abs=1e-3)
    assert work.result("evaluate", "run")["log_likelihood"]["value"] == pytest.approx(in_file.mean(), abs=1e-3)


def test_fits_do_not_depend_on_the_ranks(work):
    work.save(train=real_rows(301, 70) * np.logspace(-1, 2, 70))
    found = []
    for ranks in (1, 2, 3, 4):
        train(work, ["whiten"], 70, f"output=run{ranks}", ranks=ranks)
        found.append(preprocessed(work, "--split", "train", run=f"run{ranks}"))
        assert np.cov(found[-1].T, bias=True) == pytest.approx(np.eye(70), abs=1e-3)
        assert found[-1] == pytest.approx(found[0], abs=1e-3)


def test_standardizing_has_the_same_bits_on_any_ranks(work):
    rows = real_rows(301, 9) * np.logspace(-9, 9, 9)
    rows[::7, ::2] = np.nan
    work.save(train=rows)
    fits = []
    for ranks in (1, 3):
        train(work, ["standardize"], 9, f"output=run{ranks}", ranks=ranks)
        fits.append(datasets(work / f"run{ranks}/model.h5", "inputs/v/preprocess/0"))
    assert all(np.array_equal(fits[0][name], fits[1][name]) for name in ("mean", "deviation"))
    assert fits[1]["deviation"] == pytest.approx(np.nanstd(rows, 0), rel=1e-6)


def test_patches_come_from_pictures_of_any_size(work):
    """A pixel holds its place, and each picture has a range of its own."""
    (work / "pictures").mkdir()
    for index, (height, width) in enumerate([(4, 9), (7, 5)]):
        pixels = 100 * index + 10 * np.arange(height)[:, None] + np.arange(width)
        (work / f"pictures/{index}.pgm").write_bytes(b"P5 %d %d 255\n" % (width, height) + bytes(pixels.flat))
    steps = [{"scale": 16}, {"patches": {"size": [2, 3], "count": 300}}]
    train(work, steps, 6, "data.train.v=pictures")
    patches = np.round(16 * preprocessed(work, "--split", "train"))
    assert (patches - patches[:, :1] == [0, 1, 2, 10, 11, 12]).all()
    assert set(patches[:300, 0]) == {10 * y + x for y in range(3) for x in range(7)}
    assert set(patches[300:, 0]) == {100 + 10 * y + x for y in range(6) for x in range(3)}
    assert work.array("sample", "run", "-n", 2, "--sweeps", 1).shape == (2, 1, 2, 3)


def test_a_refusal_names_the_step_and_the_row(small):
    rows = real_rows(9, 4)
    rows[7, 1] = -3
    small.save(train=rows, test=rows)
    message = small.refusal("train", "job.yaml", f"{INPUT}={{units: gaussian, preprocess: [log_counts]}}")
    assert all(words in message for words in ("train.npy", "row 7", "log_counts: -3 is negative"))
