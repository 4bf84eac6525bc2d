"""Sweeps, other commands, users' own scripts, awkward text and `status`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from queueing import AIS, NO_REQUEUE, SHORT, UPDATES, ClusterWorkspace, options
from support import SOURCE

DONE = ("COMPLETED", 0)


def table(work, run="run"):
    """The rows that `status` prints, by heading."""
    headings, *rows = [re.split(r"  +", line) for line in work.run("status", run).stdout.splitlines()]
    return [dict(zip(headings, row, strict=True)) for row in rows if len(row) > 1]


def test_the_tasks_of_a_sweep_fare_separately(work):
    work.brake()
    array = work.submit("job.yaml", "seed=1,2,3")
    for seed in (1, 2, 3):
        work.wait_for_training(run=f"run/seed={seed}")
    assert [(row["run"], row["state"]) for row in table(work)] == [(f"run/seed={n}", "training") for n in (1, 2, 3)]
    work.execute(["scancel", f"{array}_0"])
    work.execute(["scancel", "--signal=USR1", f"{array}_2"])  # the last task has the id of the whole array
    work.wait_for_log("queueing again", job=f"{array}_2")
    work.wait_for_log("not queueing again", job=f"{array}_0")
    work.release()
    assert work.ending() == [("CANCELLED", 0), DONE, ("COMPLETED", 1)]
    assert [run["state"] for run in work.result("status", "run")] == ["stopped", "finished", "finished"]

    again = work.submit("job.yaml", "seed=1,2,3,4", "slurm.concurrent=1")
    assert work.ending()[3:] == [DONE, DONE]
    jobs = [run["slurm"]["job"] for run in work.result("status", "run")]
    assert jobs == [f"{again}_0", f"{array}_1", f"{array}_2", f"{again}_1"]
    for seed in (1, 2, 3, 4):
        work.assert_as_if_local(f"seed={seed}", run=f"run/seed={seed}")
    assert "nothing to queue" in work.run("submit", "job.yaml", "seed=1,2,3,4").stderr


def test_a_task_that_cannot_be_requeued_submits_only_itself(work):
    work.brake()
    array = work.submit("job.yaml", "seed=1,2", options(NO_REQUEUE))
    work.wait_for_training(run="run/seed=2")
    work.execute(["scancel", "--signal=USR1", f"{array}_1"])
    work.wait_for_training(attempt=2, run="run/seed=2")
    (successor,) = set(work.queue()) - {f"{array}_0", f"{array}_1"}
    assert successor.endswith("_1")
    status = work.status("run/seed=2")
    assert (status["state"], status["slurm"]["job"]) == ("training", successor)
    assert status["slurm"]["log"] == f"{work / 'run/slurm' / successor}.log"
    assert "resuming from" in work.log(successor)
    work.release()
    assert work.ending() == [DONE, ("FAILED", 0), DONE]
    work.assert_as_if_local("seed=2", run="run/seed=2")


def test_a_queued_run_ignores_later_edits(work):
    original = (work / "job.yaml").read_text()
    job = work.submit("job.yaml", SHORT, options("--hold"))
    (work / "job.yaml").write_text(original + "seed: 2\n")
    assert f"is already PENDING as job {job}" in work.run("submit", "job.yaml", SHORT).stderr
    work.execute(["scontrol", "release", job])
    assert work.ending() == [DONE]
    (work / "job.yaml").write_text(original)
    work.assert_as_if_local(SHORT)


def test_evaluate_follows_training(work):
    work.submit("job.yaml", SHORT, "--evaluate")
    assert work.ending() == [DONE]
    work.assert_as_if_local(SHORT)
    expected = work.result("evaluate", "local-0")["log_likelihood"]
    assert work.status()["evaluation"]["log_likelihood"] == expected
    assert table(work)[0]["log-likelihood"] == f"{expected['value']:.2f} test"


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
@pytest.mark.parametrize(("nodes", "tasks"), [(1, 1), (2, 2)])
def test_the_layout_reaches_the_ranks(work, launcher, nodes, tasks):
    work.submit(
        "job.yaml",
        SHORT,
        f"slurm={{nodes: {nodes}, tasks_per_node: {tasks}, cpus_per_task: 2}}",
        f"slurm.launcher={launcher}",
    )
    assert work.ending() == [DONE]
    assert re.search(rf"; {nodes * tasks} ranks? of 2 threads", work.log())
    work.assert_as_if_local(SHORT)


def test_other_commands_give_what_they_give_locally(work):
    work.run("train", "job.yaml", SHORT)
    commands = {"sample": ["-n", "5"], "score": ["--split", "test"], "infer": ["--split", "test", "--layer", "h"]}
    for name, words in commands.items():
        work.submit(name, "run", *words, "-o", f"{name}.npy")
    assert work.ending() == [DONE] * 3
    for name, words in commands.items():
        assert np.array_equal(np.load(work / f"{name}.npy"), work.array(name, "run", *words))


def test_the_shipped_scripts_train_resume_and_evaluate(work):
    def sbatch(name, *words):
        return work.sbatch("--cpus-per-task=1", SOURCE / f"slurm/{name}.sbatch", *words)

    sbatch("train", "job.yaml", "--stop-after", "10")
    assert work.ending() == [("FAILED", 0)]
    work.brake()
    job = sbatch("resume", "run")
    work.wait_for_training(attempt=2)
    work.execute(["scancel", "--signal=USR1", job])
    work.wait_for_log("queueing again")
    work.release()
    assert work.ending()[1:] == [("COMPLETED", 1)]
    assert work.log(job).count("resuming from") == 2
    work.assert_as_if_local()

    words = ["--method", "ais", "--chains", "16", "--steps", "200"]
    job = sbatch("ais", "run", *words, "--json")
    assert work.ending()[2:] == [DONE]
    assert json.loads(work.log(job).splitlines()[-1])["log_z"] == work.result("evaluate", "local-0", *words)["log_z"]


def test_a_shipped_script_submits_itself_with_what_was_on_the_command_line(work):
    work.brake()
    given = ["--job-name=my run", "--partition=requeues", "--ntasks-per-node=2", "--cpus-per-task=1", "--time=77"]
    script = SOURCE / "slurm/train.sbatch"
    first = work.sbatch(*given, NO_REQUEUE, script, "job.yaml", "seed=5", env={"SLURM_MPI_TYPE": "pmix"})
    work.wait_for_training()
    work.execute(["scancel", "--signal=USR1", first])
    work.wait_for_training(attempt=2)
    assert b"\0SLURM_MPI_TYPE=pmix\0" in Path(f"/proc/{work.process('launch')}/environ").read_bytes()
    work.release()
    assert work.ending() == [("FAILED", 0), DONE]
    second = work.status()["slurm"]["job"]
    shown = work.execute(["squeue", "--noheader", "--states=all", "--jobs", second, "--format=%j|%P|%D|%l"]).stdout
    assert shown == "my run|requeues|2|1:17:00\n"
    assert "4 ranks of 1 thread" in work.log(second)
    work.assert_as_if_local("seed=5")


@pytest.mark.parametrize("sweep", [[], ["seed=1,2"]], ids=["one", "sweep"])
def test_awkward_names_and_paths_stay_text(work, sweep):
    text = """a b 'c' "d" $HOME ${HOME} $(touch x) `touch x` %j 100% #e; *"""
    inner = ClusterWorkspace(work / text)
    name = text.replace("${", "{") + " \\n é"
    output = "out " + text
    literal = json.dumps(output.replace("${", "$${"))
    job = inner.submit("job.yaml", SHORT, f"name={json.dumps(name)}", f"output={literal}", *sweep)
    assert {queued[:] for queued in inner.wait_for_end().values()} == {(*DONE, name)}
    run = f"{output}/seed=1" if sweep else output
    inner.assert_as_if_local(SHORT, run=run)
    log = inner / output / "slurm" / f"{job}{'_0' if sweep else ''}.log"
    assert inner.status(run)["slurm"]["log"] == str(log)
    assert "model.h5" in log.read_text()
    assert not list(work.folder.rglob("x"))
    assert "one line of text" in inner.refusal("submit", "job.yaml", 'output="two\\nlines"', *sweep)


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("slurm.partition=absent", "Invalid partition name"),
        (options("--no-such-thing"), "unrecognized option"),
        ("seed=" + ",".join(map(str, range(60))), "Invalid job array specification"),
    ],
    ids=["partition", "option", "array"],
)
def test_a_refusal_by_sbatch_gives_its_reason(work, override, reason):
    said = work.run("submit", "job.yaml", SHORT, override, status=1).stderr.splitlines()[-1]
    assert said.startswith("harmonium: sbatch exited with status")
    assert reason in said
    assert work.queue() == {}
    work.submit("job.yaml", SHORT)
    assert work.ending() == [DONE]


def test_status_follows_a_run_from_the_queue_to_its_end(work):
    def expect(state, in_slurm):
        status, (row,) = work.status(), table(work)
        assert (status["state"], status["slurm"]["job"], status["slurm"]["state"]) == (state, job, in_slurm)
        assert (row["run"], row["state"]) == ("run", state)
        assert row["SLURM"].startswith(f"{job} {in_slurm}")
        return status, row

    job = work.submit("job.yaml", options("--hold"))
    status, row = expect("queued", "PENDING")
    assert status["slurm"]["reason"].startswith("JobHeld")
    assert (status["update"], status["updates"], row["progress"]) == (0, None, "-")
    work.execute(["scancel", job])
    expect("not started", "CANCELLED")

    work.brake()
    gate = "slurm.setup=[echo at the gate, 'until test -e gate; do sleep 0.5; done']"
    evaluation = f"evaluate=[{{method: ais, chains: {AIS[3]}, steps: {AIS[5]}}}]"
    job = work.submit("job.yaml", "stages.0.updates=200", evaluation, gate, "slurm.time=30")
    work.wait_for_log("at the gate")
    expect("starting", "RUNNING")
    (work / "gate").touch()
    work.wait(lambda: len(work.metrics()) >= 2, "two measurements")
    status, row = expect("training", "RUNNING")
    assert 0 < status["update"] < status["updates"] == 200
    assert status["seconds_left"] > 0
    assert status["metrics"] in work.metrics()
    assert re.fullmatch(r"\d+% of 200", row["progress"])
    assert re.fullmatch(r"\d:\d\d:\d\d", row["time left"])
    assert re.fullmatch(r"\d+ RUNNING, \d+:\d\d left", row["SLURM"])
    work.wait(lambda: (work / "run/evaluations").exists() and work.status()["state"] != "training", "the evaluation")
    expect("evaluating", "RUNNING")
    work.release()
    work.wait_for_end()
    status, row = expect("finished", "COMPLETED")
    assert (status["seconds_left"], row["progress"], row["time left"]) == (0, "100% of 200", "-")

    (work / "gate").unlink()
    job = work.submit("resume", "run", f"stages.0.updates={UPDATES}")
    work.wait_for_log("at the gate", job=job)
    expect("starting", "RUNNING")
    work.execute(["scancel", job])
