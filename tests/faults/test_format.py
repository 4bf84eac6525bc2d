"""Every format stays readable, and fresh files are as docs/runs.md describes them.

Each fixtures/format-N.h5 is the checkpoint from `harmonium train job.yaml --stop-after 12`, for the job that it
holds. It stands for users' files, so it is never made again: a new format gets a fixture of its own.
"""

import json
import re

import h5py
import numpy as np
import pytest
import yaml
from faults import HERE, checkpoint
from support import SOURCE, STOPPED, WEIGHT, datasets

FIXTURES = HERE / "fixtures"
FIXTURE = FIXTURES / "format-1.h5"
EXPECTED = json.loads((FIXTURES / "format-1.json").read_text())
ENV = {"FIXTURES": FIXTURES}
# What the capitals in the manual's names stand for, in a model with the layers v and h.
NAMES = {
    "/layers/NAME/": ["/layers/v/", "/layers/h/"],
    "/inputs/NAME/": ["/inputs/v/"],
    "LOWER-UPPER": ["v-h"],
    "LAYER": ["v", "h"],
    "OWNER": ["v", "h", "v-h"],
}


def documented():
    """The type of each dataset in the manual's tables: that of a model, and that of what a checkpoint adds."""
    tables = re.findall(r"(?:^\| `/.*\n)+", (SOURCE / "docs/runs.md").read_text(), re.MULTILINE)
    return [dict(entry for row in table.splitlines() for entry in entries_of(row)) for table in tables]


def entries_of(row):
    _, names, form, *_ = row.split("|")
    first, *siblings = re.findall(r"`(.*?)`", names)
    for name in [first, *(f"{first.rpartition('/')[0]}/{sibling}" for sibling in siblings)]:
        blank = next((blank for blank in NAMES if blank in name), "/")
        yield from ((name.replace(blank, each)[1:], re.search(r"\w+", form)[0]) for each in NAMES.get(blank, ["/"]))


def types_in(path):
    return {name: "text" if isinstance(each, bytes) else each.dtype.name for name, each in datasets(path).items()}


def test_fresh_files_hold_exactly_what_the_manual_lists(bench):
    of_a_model, more = documented()
    for name in ("names", "words"):
        assert of_a_model.pop(f"inputs/v/{name}") == "text"  # these rows come from an array, which has neither
    assert of_a_model.pop("inputs/v/lengths") == "int32"
    of_real_units = [f"model/layers/{x}/{name}" for x in "vh" for name in ("log_variance", "threshold", "asymmetry")]
    for name in ("inputs/v/variance", *of_real_units):
        assert of_a_model.pop(name) == "float32"
    assert types_in(bench.whole() / "run/model.h5") == of_a_model
    assert types_in(bench.whole() / checkpoint(2)) == of_a_model | more
    with h5py.File(bench.whole() / checkpoint(2)) as file:
        assert list(file.attrs) == ["harmonium_store"]
        assert {(file[name].chunks, *file[name].attrs) for name in of_a_model | more} == {(None, "xxh3")}


def test_the_fixture_holds_the_expected_values():
    found = datasets(FIXTURE)
    job = yaml.safe_load(found.pop("job"))
    assert (job["output"], job["data"]["train"]) == ("run", {"v": {"file": "${FIXTURES}/format-1.npy"}})
    assert {name: values.sum(dtype=float) for name, values in found.items()} == pytest.approx(EXPECTED["sums"])


def test_the_command_reads_the_fixture(bench):
    with bench.trial() as trial:
        (file,) = trial.finish("inspect", FIXTURE, "--json").results()
        assert (file["sound"], file["kind"], file["format"], file["update"]) == (True, "checkpoint", 1, 12)
        assert {item["name"][1:] for item in file["contents"]} == {"job", *EXPECTED["sums"]}
        trial.finish("score", FIXTURE, "--split", "train", "-o", "out.npy", env=ENV)
        assert np.load(trial / "out.npy")[:8, 0] == pytest.approx(EXPECTED["free_energies"], abs=1e-4)


def test_a_run_resumes_from_the_fixture(bench):
    """Adam's equations tie the next update to the saved state, whichever random numbers this version draws."""
    with bench.trial() as trial:
        trial.finish("resume", FIXTURE, "output=run", "--stop-after", 13, env=ENV, status=STOPPED)
        old, new = datasets(FIXTURE), datasets(trial / checkpoint(13))
        for owner in ("v", "h", "v-h"):
            first, second = (f"state/optimizer/{owner}/{which}_moment" for which in ("first", "second"))
            gradient = (new[first] - 0.9 * old[first]) / 0.1
            assert new[second] == pytest.approx(0.999 * old[second] + 0.001 * gradient**2, rel=1e-3)
        first, second = (new[f"state/optimizer/v-h/{which}_moment"] for which in ("first", "second"))
        step = 0.05 * (first / (1 - 0.9**13)) / (np.sqrt(second / (1 - 0.999**13)) + 1e-8)
        assert np.abs(new[f"model/{WEIGHT}"] - old[f"model/{WEIGHT}"]) == pytest.approx(np.abs(step), abs=1e-5)

        trial.finish("resume", "run", env=ENV)
        trial.finish("resume", FIXTURE, "output=other", env=ENV, ranks=2)
        assert trial.state()["update"] == 20
        assert trial.bits() == trial.bits("other")


def test_format_2_scores_rows_by_what_it_holds(bench):
    """It has standardized and whitened Gaussian units, and classes."""
    held, table = datasets(FIXTURES / "format-2.h5"), np.loadtxt(FIXTURES / "format-2.csv", str, delimiter=",")[1:]
    step = {name.removeprefix("inputs/v/preprocess/"): values for name, values in held.items()}
    standard = (table[:, :3].astype(float) - step["0/mean"]) / step["0/deviation"]
    white = (standard - step["1/mean"]) @ step["1/axes"].T * step["1/gains"] @ step["1/axes"]
    kind = table[:, 3:] == np.array(held["inputs/kind/words"].decode().split())
    deviation = np.exp(held["model/layers/v/log_variance"] / 2)
    fields = white / deviation @ held[f"model/{WEIGHT}"] + kind @ held["model/connections/kind-h/weight"]
    expected = (((white - held["model/layers/v/bias"]) / deviation) ** 2).sum(1) / 2
    expected -= kind @ held["model/layers/kind/bias"] + np.logaddexp(0, fields + held["model/layers/h/bias"]).sum(1)
    columns = {"v": "x, y, z", "kind": "kind"}
    data = [f'--data={name}={{file: "{FIXTURES}/format-2.csv", columns: [{each}]}}' for name, each in columns.items()]
    with bench.trial() as trial:
        trial.finish("score", FIXTURES / "format-2.h5", *data, "-o", "out.npy", env=ENV)
        assert np.load(trial / "out.npy")[:, 0] == pytest.approx(expected, abs=1e-4)


def test_format_2_resumes_with_its_ladders_and_tracker(bench):
    with bench.trial() as trial:
        trial.finish("resume", FIXTURES / "format-2.h5", "output=run", "--stop-after", 13, env=ENV, status=STOPPED)
        old, new = datasets(FIXTURES / "format-2.h5"), datasets(trial / checkpoint(13))
        assert new["state/ladder/round"] == old["state/ladder/round"] + 1
        for name in old:
            if name.startswith(("inputs/", "state/best/", "state/track/chains/", "state/track/credits")):
                np.testing.assert_array_equal(new[name], old[name], name)
        trial.finish("resume", "run", env=ENV)
