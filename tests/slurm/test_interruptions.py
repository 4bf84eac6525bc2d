"""What brings a job back, and what does not."""

import os
import signal

import pytest
from queueing import NO_REQUEUE, SHORT, UPDATES, ClusterWorkspace, options
from support import BAD_INPUT

SEATS = iter(range(1, 9))  # as in slurm.conf
REQUEUED = [("COMPLETED", 1)]


def start_and_preempt(work, partition, *further_options):
    seat = f"--gres=seat{next(SEATS)}:1"
    job = work.start(f"slurm.partition={partition}", options(seat, *further_options))
    work.sbatch("--partition=urgent", seat, "--chdir=/", "--output=/dev/null", "--wrap=true")
    work.wait_for_log("stopped at update")
    return job


def test_a_node_dies(work):
    """A job's script runs on its first node. Four jobs share the one failure."""
    cases = {}
    for nodes in ("node[2-3]", "node[1-2]"):
        for policy in ("--requeue", NO_REQUEUE):
            case = cases[nodes, policy] = ClusterWorkspace(work / f"case-{len(cases)}")
            case.brake()
            case.submit(
                "job.yaml", "checkpoint.every=2s", "slurm.partition=everywhere", options(f"--nodelist={nodes}", policy)
            )
    for case in cases.values():
        case.wait_for_checkpoint()
    cluster = os.environ["HARMONIUM_TEST_CLUSTER"]
    work.execute([cluster, "power-off", "node2"])
    work.wait(lambda: "down" in work.execute(["sinfo", "--nodes=node2", "--format=%T"]).stdout, "SLURM to notice")
    for case in cases.values():
        case.release()
    work.execute([cluster, "power-on", "node2"])

    assert cases["node[2-3]", "--requeue"].ending() == REQUEUED
    assert cases["node[1-2]", "--requeue"].ending() == REQUEUED
    assert cases["node[1-2]", NO_REQUEUE].ending() == [("NODE_FAIL", 0), ("COMPLETED", 0)]
    stranded = cases["node[2-3]", NO_REQUEUE]
    assert stranded.ending() == [("NODE_FAIL", 0)]
    stranded.wait_until_seen_as_killed()
    stranded.submit("job.yaml")
    assert stranded.ending() == [("NODE_FAIL", 0), ("COMPLETED", 0)]
    for case in cases.values():
        assert "resuming from" in case.log()
        case.assert_as_if_local()


@pytest.mark.parametrize(
    ("partition", "policy", "states"),
    [
        ("requeues", "--requeue", REQUEUED),
        ("cancels", "--requeue", REQUEUED),
        ("warns", "--requeue", REQUEUED),
        ("requeues", NO_REQUEUE, [("PREEMPTED", 0), ("COMPLETED", 0)]),
    ],
)
def test_a_preempted_run_saves_and_goes_on(work, partition, policy, states):
    start_and_preempt(work, partition, policy)
    work.release()
    assert work.ending() == states
    assert "resuming from" in work.log()
    work.assert_as_if_local()


@pytest.mark.parametrize("partition", ["requeues", "cancels"])
def test_scancel_is_final_after_a_preemption(work, partition):
    job = start_and_preempt(work, partition)
    work.wait_for_training(attempt=2)
    work.execute(["scancel", job])
    assert work.ending() == [("CANCELLED", 1)]
    assert "the job was cancelled; not queueing again" in work.log()


@pytest.mark.parametrize("policy", ["--requeue", NO_REQUEUE])
def test_scancel_saves_and_is_final(work, policy):
    job = work.start(options(policy))
    work.execute(["scancel", job])
    assert work.ending() == [("CANCELLED", 0)]
    status = work.status()
    assert (status["state"], status["slurm"]["outcome"]) == ("stopped", "the job was cancelled")
    assert work.updates("run/checkpoints") == [status["update"]]
    assert 0 < status["update"] < UPDATES
    assert f"run: the job was cancelled\nrun: see {work / 'run/slurm' / job}.log\n" in work.run("status", "run").stdout

    work.release()
    work.submit("resume", "run")
    assert work.ending() == [("CANCELLED", 0), ("COMPLETED", 0)]
    work.assert_as_if_local()


@pytest.mark.parametrize("target", [[], ["--batch"]], ids=["ranks", "script"])
def test_sigusr1_saves_and_requeues(work, target):
    job = work.start()
    work.execute(["scancel", "--signal=USR1", *target, job])
    work.wait_for_log("there is more to do; queueing again")
    work.release()
    assert work.ending() == REQUEUED
    work.assert_as_if_local()


def test_mpirun_survives_a_stop_and_a_lost_rank_but_not_scancel(work):
    job = work.start("slurm.launcher=mpirun")
    work.execute(["scancel", "--signal=USR1", "--batch", job])
    work.wait_for_training(attempt=2)
    assert "there is more to do; queueing again" in work.log()
    work.signal_rank(1, signal.SIGKILL)
    work.wait_for_training(attempt=3)
    assert "a rank was lost; queueing again" in work.log()
    work.execute(["scancel", job])
    assert work.ending() == [("CANCELLED", 2)]
    work.release()
    work.submit("resume", "run")
    assert work.ending() == [("CANCELLED", 2), ("COMPLETED", 0)]
    work.assert_as_if_local()


def test_a_job_that_cannot_be_requeued_submits_itself_again(work):
    first = work.start(options(NO_REQUEUE))
    work.execute(["scancel", "--signal=USR1", first])
    work.wait_for_training(attempt=2)
    (second,) = set(work.queue()) - {first}
    assert f"it goes on as job {second}" in work.log(first)
    status = work.status()
    assert (status["state"], status["slurm"]["job"]) == ("training", second)
    assert status["slurm"]["log"] == f"{work / 'run/slurm' / second}.log"
    assert f"is already RUNNING as job {second}" in work.run("submit", "job.yaml").stderr
    work.release()
    assert work.ending() == [("FAILED", 0), ("COMPLETED", 0)]
    assert "2 ranks of 1 thread" in work.log(second)
    work.assert_as_if_local()


@pytest.mark.parametrize("policy", ["--requeue", NO_REQUEUE])
def test_three_attempts_without_progress_are_the_last(work, policy):
    work.brake()
    work.submit("job.yaml", options(policy))
    for attempt in (1, 2, 3):
        work.wait_for_training(attempt)
        work.signal_rank(0, signal.SIGKILL)
    assert work.ending() == ([("FAILED", 0)] * 3 if policy == NO_REQUEUE else [("FAILED", 2)])
    assert "saved no progress" in work.status()["slurm"]["outcome"]
    work.wait_until_seen_as_killed()


def test_requeues_by_slurm_without_progress_end_too(work):
    work.brake()
    job = work.submit("job.yaml")
    for attempt in (1, 2, 3):
        work.wait_for_training(attempt)
        os.kill(work.process("launch"), signal.SIGSTOP)  # so that SLURM acts first, as when a node dies
        work.signal_rank(0, signal.SIGKILL)
        work.execute(["scontrol", "requeue", job])
    assert work.ending() == [("FAILED", 3)]
    assert "giving up: too many attempts in a row saved no progress" in work.log()


def test_a_job_whose_data_went_bad_does_not_come_back(work):
    job = work.submit("job.yaml", options("--hold"))
    (work / "train.npy").write_text("no longer an array")
    work.execute(["scontrol", "release", job])
    assert work.ending() == [("FAILED", 0)]
    assert f"exit status {BAD_INPUT}: the job or its data is wrong; not queueing again" in work.log()
    assert "train.npy" in work.log()
    assert work.status()["state"] == "failed"
    assert "run: the job or its data is wrong\n" in work.run("status", "run").stdout


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_run_that_diverges_does_not_come_back(work, launcher):
    work.submit("job.yaml", "stages.0.optimizer={rate: 1000, weight_decay: 1000}", f"slurm.launcher={launcher}")
    assert work.ending() == [("FAILED", 0)]
    assert "exit status 1: the command failed; not queueing again" in work.log()
    status = work.status()
    assert status["state"] == "failed"
    assert "diverged" in status["message"]
    assert f"run: {status['message']}\n" in work.run("status", "run").stdout


def test_a_failing_setup_line_ends_the_job(work):
    work.submit("job.yaml", SHORT, "slurm.setup=[echo first, 'false', echo second]")
    assert work.ending() == [("FAILED", 0)]
    assert work.log() == "first\n"
    assert work.status()["state"] == "failed"


def test_the_lock_holds_across_nodes_but_not_after_a_kill(work):
    job = work.start("checkpoint.every=2s")
    on_other_node = ["srun", "--nodelist=node3", "harmonium", "train", "job.yaml"]
    refusal = work.execute(on_other_node, BAD_INPUT).stderr
    assert "another run is writing this folder" in refusal
    assert f"on node1, SLURM job {job}" in refusal
    work.wait_for_training()
    work.jam()
    work.execute(["scancel", job])
    assert work.wait_for_end()[job].state == "CANCELLED"
    assert "waiting up to 20 s" in work.execute(on_other_node).stderr
    work.assert_as_if_local()
