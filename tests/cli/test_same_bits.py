"""Results do not depend on ranks, threads, the instruction set, or where a run was stopped."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from oracle import Rbm
from support import STOPPED, WEIGHT, Workspace, binary_rows, datasets, grey_rows

# No count divides by 2, 3 or 5 ranks in every stage, and no batch divides the rows.
STAGES = [
    {"updates": 5, "batch": 101, "sampler": {"sweeps": 2, "chains": 67}},
    {"epochs": 2, "batch": 100, "sampler": {"method": "cd", "sweeps": 1}, "optimizer": {"momentum": 0.9, "rate": 0.05}},
    {"updates": 4, "batch": 97, "sampler": {"sweeps": {"from": 1, "to": 4}, "chains": 131}, "optimizer": "adam"},
    {"updates": 3, "batch": 100, "sampler": "cd", "optimizer": {"method": "adam", "momentum": 0.9}, "centering": False},
    {"updates": 4, "batch": 100, "optimizer": {"momentum": {"from": 0.5, "to": 0.9}, "rate": 0.05}},
]
FEWER_ROWS_THAN_RANKS = [
    {"updates": 7, "batch": 2, "sampler": {"chains": 1}},
    {"updates": 7, "batch": 1, "sampler": "cd", "optimizer": {"momentum": 0.5}},
    {"updates": 7, "sampler": {"chains": 4}, "optimizer": {"method": "adam", "momentum": 0.9}},
]
# Rows, their preprocessing, the stages, and an update in the middle of a stage and of an epoch.
CASES = {
    "binary": (binary_rows(263, 300), [], STAGES, 13),
    "probabilities": (grey_rows(263, 300), [{"scale": 255}], STAGES, 7),
    "sampled": (grey_rows(263, 300), [{"scale": 255}, {"binarize": {"method": "sample"}}], STAGES, 20),
    "four_rows": (binary_rows(4, 13), [], FEWER_ROWS_THAN_RANKS, 3),
}
INSTRUCTION_SETS = {"base": set(), "avx2": {"avx2", "fma", "bmi2"}, "avx512": {"avx512bw", "avx512dq", "avx512vl"}}
INSTRUCTION_SETS["vnni"] = INSTRUCTION_SETS["avx512"] | {"avx512_vnni"}


def forcing(instruction_set):
    if not INSTRUCTION_SETS[instruction_set] <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"this processor has no {instruction_set}")
    return {"HARMONIUM_ISA": instruction_set}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    """A job trained in `run` on one rank and one thread, and an update to stop it at."""
    rows, preprocess, stages, stop = CASES[request.param]
    work = Workspace(tmp_path_factory.mktemp(request.param))
    work.save(train=rows)
    data = {"train": {"v": "train.npy"}, "valid": {"fraction": 0.2}}
    work.write_job(200, {"preprocess": preprocess}, data=data, stages=stages, monitor={"every": 2, "rows": 61})
    work.run("train", "job.yaml")
    assert np.abs(work.parameters()[WEIGHT]).max() > 0.03, "the weights have hardly moved"
    return work, stop


def last_state(work, run):
    state = datasets(max((work / run / "checkpoints").iterdir()), "state")
    return {name: state[name].tobytes() for name in state if name.startswith(("chains/", "optimizer/"))}


def assert_same_run(work, run):
    assert work.bits(run) == work.bits()
    assert last_state(work, run) == last_state(work, "run") != {}
    assert work.measurements(run) == work.measurements() != []


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 2), (5, 1)])
def test_training_on_any_ranks_and_threads(case, ranks, threads):
    work, _ = case
    run = f"on-{ranks}-{threads}"
    done = work.run("train", "job.yaml", f"output={run}", ranks=ranks, env={"OMP_NUM_THREADS": str(threads)})
    assert f"{ranks} rank" in done.stderr
    assert f"of {threads} thread" in done.stderr
    assert_same_run(work, run)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_training_on_each_instruction_set(case, instruction_set):
    work, _ = case
    done = work.run("train", "job.yaml", f"output={instruction_set}", env=forcing(instruction_set))
    assert f"thread, {instruction_set}" in done.stderr
    assert_same_run(work, instruction_set)


def test_stopping_on_three_ranks_and_resuming_on_two(case):
    work, stop = case
    work.run("train", "job.yaml", "output=broken", "--stop-after", stop, ranks=3, status=STOPPED)
    assert work.updates("broken/checkpoints")[-1] == stop
    assert "resuming from" in work.run("resume", "broken", ranks=2).stderr
    assert_same_run(work, "broken")


def test_stopping_after_every_update(case):
    work, _ = case
    for update in range(1, work.metrics()[-1]["update"]):
        work.run("train", "job.yaml", "output=stepped", "--stop-after", update, status=STOPPED)
    work.run("train", "job.yaml", "output=stepped")
    assert_same_run(work, "stepped")


def test_a_model_of_this_size_does_start_a_second_thread(work):
    work.save(train=CASES["binary"][0])
    work.write_job(200, data={"train": {"v": "train.npy"}}, stages=STAGES, monitor={"every": 1})
    seen = []
    for threads in "12":
        with work.endless_training(f"output=on-{threads}", env={"OMP_NUM_THREADS": threads}) as process:
            work.wait_for_metrics(process, f"on-{threads}", update=2)
            seen.append(len(list(Path(f"/proc/{process.pid}/task").iterdir())))
    assert seen[1] == seen[0] + 1


QUERIES = {
    "exact": "evaluate model.h5 --json --data v=rows.npy --method exact",
    "ais": "evaluate model.h5 --json --data v=rows.npy --chains 67 --steps 40",
    "ais_of_few_chains": "evaluate model.h5 --json --data v=three.npy --chains 2 --steps 40",
    "infer": "infer model.h5 --data v=rows.npy -o out.npy",
    "infer_few_rows": "infer model.h5 --data v=three.npy -o out.npy",
    "score": "score model.h5 --data v=rows.npy -o out.npy",
    "sample": "sample model.h5 -n 1301 --sweeps 20 -o out.npy",
    "sample_given_rows": "sample model.h5 --data v=rows.npy -n 3 -o out.npy",
}


@pytest.fixture(scope="module")
def lone_model(tmp_path_factory):
    """A model with no run folder around it, so that no result can be read back from an earlier command."""
    work = Workspace(tmp_path_factory.mktemp("lone"))
    work.import_model(Rbm.random(300, 13, spread=0.2))
    shutil.move(work / "run/model.h5", work / "model.h5")
    work.save(rows=binary_rows(1301, 300), three=binary_rows(3, 300))
    return work


def answer(work, query, **options):
    (work / "out.npy").unlink(missing_ok=True)
    printed = work.run(*QUERIES[query].split(), **options).stdout
    return (work / "out.npy").read_bytes() if "out.npy" in QUERIES[query] else printed


@pytest.mark.parametrize("query", QUERIES)
def test_queries_on_any_ranks_and_threads(lone_model, query):
    alone = answer(lone_model, query)
    assert alone
    assert answer(lone_model, query, ranks=5 if "few" in query else 3) == alone
    assert answer(lone_model, query, env={"OMP_NUM_THREADS": "2"}) == alone


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_queries_on_each_instruction_set(lone_model, instruction_set):
    for query in QUERIES:
        assert answer(lone_model, query, env=forcing(instruction_set)) == answer(lone_model, query), query
