"""Scores of mutants and couplings between sites, against NumPy."""

import csv

import numpy as np
import pytest
from scipy.special import binom, softmax
from support import LAYER, WEIGHT

SITES, STATES, LETTERS = 6, 5, "-ACGT"
GRID = np.linspace(-20, 20, 8001)

# The values of a unit, and the log of their weights without a field.
HIDDEN = {
    "bernoulli": (np.arange(2), 0),
    "spin": (np.array([-1, 1]), 0),
    "binomial, trials: 3": (np.arange(4), np.log(binom(3, np.arange(4)))),
    "gaussian": (GRID, -(GRID**2) / 2),
    "relu": (GRID[4000:] + 0.0025, -((GRID[4000:] + 0.0025) ** 2) / 2),
    "drelu": (GRID, None),
    "softmax, states: 3": (None, None),
}


def train(work, units, *keys):
    """Takes a few large steps from strong weights, so that no parameter is neutral. Returns the rows, one-hot."""
    random = np.random.default_rng(0)
    rows = random.integers(STATES, size=(300, SITES))
    (work / "train.fa").write_text("".join(f">s{i}\n{''.join(LETTERS[k] for k in x)}\n" for i, x in enumerate(rows)))
    work.save(w=random.normal(0.2, 0.5, size=(SITES * STATES, 6)))
    stages = [{"updates": 3, "optimizer": {"method": "adam", "rate": 0.2}}]
    work.write_job(6, {"units": "softmax", "alphabet": "dna"}, data={"train": {"v": "train.fa"}}, stages=stages)
    size = 2 if "softmax" in units else 6
    work.run("train", "job.yaml", f"{LAYER}={{name: h, size: {size}, units: {units}, init: {{weight: w.npy}}}}", *keys)
    return np.eye(STATES)[rows]


def covariance(units, found, fields, shares):
    if "softmax" in units:
        means = softmax(fields.reshape(-1, 2, 3), axis=2).reshape(-1, 6)
        return np.diag(means.mean(0)) - np.kron(np.eye(2), np.ones((3, 3))) * (means.T @ means) / len(means)
    values, own = HIDDEN[units]
    if units == "drelu":
        threshold, asymmetry = (found[f"layers/h/{name}"][:, None] for name in ("threshold", "asymmetry"))
        own = -threshold * abs(values) - np.exp(asymmetry * np.sign(values)) * values**2 / 2
    chances = softmax(fields[..., None] * values + own, axis=2)
    return np.diag(np.average(chances @ values**2 - (chances @ values) ** 2, 0, shares))


def expected_blocks(work, units, rows, shares=None):
    found = work.parameters()
    weight = found[WEIGHT].astype(float)
    middle = covariance(units, found, rows.reshape(len(rows), -1) @ weight + found["layers/h/bias"], shares)
    weight = weight.reshape(SITES, STATES, -1)
    weight -= weight.mean(1, keepdims=True)
    return np.einsum("iam,mn,jbn->ijab", weight, middle, weight)


@pytest.mark.parametrize("units", HIDDEN)
def test_couplings_of_every_type_of_hidden_unit(work, units):
    rows = train(work, units)[:20]
    work.save(few=rows.argmax(2))
    blocks = expected_blocks(work, units, rows)[np.triu_indices(SITES, 1)]
    assert work.array("couplings", "run", "--data", "v=few.npy", "--full") == pytest.approx(blocks, abs=5e-4)


def test_contact_scores_are_norms_less_the_average_product(work):
    rows = train(work, "spin", "data.reweight=0.8")
    shares = 1 / (np.einsum("ria,sia->rs", rows, rows) >= 5).sum(1)
    norms = np.linalg.norm(expected_blocks(work, "spin", rows, shares), axis=(2, 3)) * (1 - np.eye(SITES))
    means = norms.sum(1) / (SITES - 1)
    i, j = np.triu_indices(SITES, 1)
    expected = np.stack([i + 1, j + 1, (norms - np.outer(means, means) / means.mean())[i, j], norms[i, j]], axis=1)
    assert work.array("couplings", "run", ranks=2) == pytest.approx(expected, abs=5e-4)
    assert 'no softmax input "h"' in work.refusal("couplings", "run", "--layer", "h", "-o", "x.csv")


def test_each_mutant_scores_the_change_in_its_log_probability(work):
    rows = train(work, "bernoulli")[:20]
    found = {name: values.astype(float) for name, values in work.parameters().items()}

    def log_weight(row):
        fields = row.ravel() @ found[WEIGHT] + found["layers/h/bias"]
        return row.ravel() @ found["layers/v/bias"] + np.logaddexp(0, fields).sum()

    names, changes = [], []
    for number, site, state in np.argwhere(rows == 0):
        mutant = rows[number].copy()
        mutant[site] = np.eye(STATES)[state]
        names.append([f"s{number}", str(site + 1), LETTERS[rows[number, site].argmax()], LETTERS[state]])
        changes.append(log_weight(mutant) - log_weight(rows[number]))
    work.save(rows=rows.argmax(2))
    (work / "few.fa").write_text("\n".join((work / "train.fa").read_text().split()[:40]))
    work.run("mutants", "run", "--data", "v=few.fa", "-o", "out.csv")
    header, *lines = csv.reader((work / "out.csv").read_text().splitlines())
    assert header == ["id", "site", "from", "to", "log_probability_change"]
    assert [line[:4] for line in lines] == names
    assert [float(line[4]) for line in lines] == pytest.approx(changes, abs=1e-4)
    assert work.array("mutants", "run", "--data", "v=rows.npy")[:, 3] == pytest.approx(changes, abs=1e-4)

    work.save(gap=[[np.nan, 1, 1, 1, 1, 1]])
    assert "whole rows" in work.refusal("mutants", "run", "--data", "v=gap.npy", "-o", "x.csv")


def test_other_models_are_refused(trained):
    assert "softmax units" in trained.refusal("mutants", "run", "--split", "test", "-o", "x.csv")
