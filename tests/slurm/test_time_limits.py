"""Work that outlasts its job. A minute is the shortest limit that SLURM takes."""

import json
import re
import signal

from queueing import AIS, NO_REQUEUE, SHORT, options

MINUTE = "slurm.time=1"
IN_TIME = "exit status 75: there is more to do; queueing again"


def test_two_time_limits_and_a_lost_rank_leave_the_same_bits(work):
    work.start(MINUTE, "checkpoint.every=1s")
    work.wait_for_training(attempt=2)
    work.wait_for_training(attempt=3)
    assert work.log().count("stopped at update") == 2
    work.signal_rank(1, signal.SIGKILL)
    work.release()
    assert work.ending() == [("COMPLETED", 3)]
    assert work.log().count(IN_TIME) == 2
    assert work.log().count("a rank was lost; queueing again") == 1
    assert work.log().count("2 ranks of 1 thread") == 4
    assert work.log().count("resuming from") == 3
    work.assert_as_if_local()


def test_ais_across_a_time_limit_gives_the_same_estimate(work):
    work.run("train", "job.yaml", SHORT)
    work.run("train", "job.yaml", SHORT, "output=local")
    work.brake()
    work.submit("evaluate", "run", *AIS, "--json", MINUTE)
    work.wait_for_log(IN_TIME)
    work.release()
    assert work.ending() == [("COMPLETED", 1)]
    assert "resuming the evaluation from" in work.log()
    (estimate,) = [json.loads(line) for line in work.log().splitlines() if line.startswith("{")]
    assert {**estimate, "model": ""} == {**work.result("evaluate", "local", *AIS), "model": ""}


def test_a_run_that_misses_its_deadline_saves_when_the_limit_strikes(work):
    work.start(MINUTE)
    for rank in (0, 1):
        work.signal_rank(rank, signal.SIGSTOP)  # until SLURM sends SIGCONT, with its SIGTERM
    work.release()
    assert work.ending() == [("COMPLETED", 1)]
    assert "DUE TO TIME LIMIT" in work.log()
    assert "the time limit struck; queueing again" in work.log()
    assert "resuming from" in work.log()
    work.assert_as_if_local()


def test_a_run_that_hangs_until_it_is_killed_comes_back(work):
    work.start(MINUTE)
    work.jam()
    work.wait_for_log("still stopping: the time limit struck; queueing again")
    work.wait(lambda: [job.state for job in work.queue().values()] != ["COMPLETING"], "the kill")
    work.release()
    assert work.ending() == [("COMPLETED", 1)]
    assert "stopped at update" not in work.log()
    work.assert_as_if_local()


def test_the_limit_striking_mpirun_where_requeueing_is_forbidden(work):
    work.start(MINUTE, "slurm.launcher=mpirun", options(NO_REQUEUE))
    for rank in (0, 1):
        work.signal_rank(rank, signal.SIGSTOP)
    work.release()
    assert work.ending() == [("TIMEOUT", 0), ("COMPLETED", 0)]
    work.assert_as_if_local()


def test_the_users_squeue_settings_hide_neither_the_deadline_nor_the_job(work):
    habits = {"SQUEUE_PARTITION": "urgent", "SQUEUE_STATES": "PENDING", "SLURM_TIME_FORMAT": "%A"}
    work.start(MINUTE, env=habits)
    (status,) = work.result("status", "run", env=habits)
    assert re.fullmatch(r"0:\d\d", status["slurm"]["time_left"])
    work.wait_for_log("queueing again")
    work.release()
    assert IN_TIME in work.log()
    assert work.ending() == [("COMPLETED", 1)]
