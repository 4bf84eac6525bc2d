"""After kill -9 at any moment, the same command ends with the same bits, metrics and estimate."""

import os
import random
import re
from signal import SIGCONT, SIGKILL, SIGSTOP

import pytest
from faults import TRAIN, for_each, scaled, wait_until
from support import STOPPED

KILLED = 128 + SIGKILL
KINDS = ["write", "fsync", "rename", "unlink", "create", "close", "truncate", "mkdir"]


def file_of(call):
    """The same for all files of a sort, and for their drafts."""
    return re.sub(r"\w+-ais-\w+|-\d+|(?<=/)\.|\.\d+\.part", "", call.path)


def choose_calls(trace, count, seed):
    """Takes turns between the kinds of call on each sort of file, or most would be the writes of checkpoints."""
    draw, groups = random.Random(seed), {}
    for call in trace:
        groups.setdefault((call.kind, file_of(call)), []).append(call)
    turns = draw.sample(list(groups.values()), len(groups))
    writes = [call for call in trace if call.kind == "write"]
    return [draw.choice(turns[i] if i < len(turns) else writes) for i in range(count)]


def kill_at(trial, whole, ranks=1, **fault):
    command = trial.start(*TRAIN, ranks=ranks, signals=[SIGKILL], **fault)
    assert command.wait()[0] == KILLED, str(command)
    trial.assert_saved_files_match(whole)


def assert_recovers(trial, whole, *overrides, ranks=1):
    command = trial.assert_ends_as(whole, *overrides, ranks=ranks)
    assert not re.search("damaged|again|waiting", command.note("err")), str(command)
    return command


def test_the_calls_cover_every_file_of_a_run(bench):
    trace = bench.whole().trace
    assert {call.kind for call in trace} == set(KINDS)
    written = " ".join(file_of(call) for call in trace if call.kind == "write").split()
    names = [
        "lock",
        "job.yaml",
        "state.json",
        "metrics.jsonl",
        "model.h5",
        "checkpoints/update.h5",
        "archive/update.h5",
    ]
    assert set(written) == {f"run/{name}" for name in [*names, "evaluations/.h5", "evaluations/.json"]}


@pytest.mark.parametrize(("ranks", "count"), [(1, scaled(130, 8)), (2, scaled(12, 1))])
def test_a_kill_at_a_system_call(bench, ranks, count):
    whole = bench.whole()

    def attempt(case):
        index, call = case
        with bench.trial() as trial:
            kill_at(trial, whole, ranks, at=call.number, partial=index % 2)
            assert trial.commands[-1].struck().kind == call.kind
            assert_recovers(trial, whole, ranks=2 if index % 30 == 5 else 1)

    for_each(attempt, enumerate(choose_calls(whole.trace, count, seed=ranks)))


def test_kills_of_a_run_that_is_recovering_from_one(bench):
    whole = bench.whole()

    def attempt(seed):
        draw = random.Random(seed)
        with bench.trial() as trial:
            kill_at(trial, whole, call="write", path="checkpoints/", at=draw.randint(1, 100), partial=1)
            for _ in range(3):
                kill_at(trial, whole, at=draw.randint(1, draw.choice([15, 100])), partial=draw.randrange(2))
            assert_recovers(trial, whole)

    for_each(attempt, range(scaled(10, 1)))


@pytest.mark.parametrize(("ranks", "count"), [(1, scaled(40, 2)), (2, scaled(8, 1))])
def test_a_kill_from_outside(bench, ranks, count):
    whole = bench.whole()

    def is_killed(draw):
        with bench.trial() as trial:
            command, moment = trial.start(*TRAIN, ranks=ranks), draw.randint(1, len(whole.trace))
            wait_until(lambda: command.note("calls").count("\n") >= moment or not command.is_running(), "the moment")
            command.kill(draw.randrange(ranks))
            killed = KILLED in command.wait()
            trial.assert_saved_files_match(whole)
            assert_recovers(trial, whole)
            return killed

    def attempt(seed):
        draw = random.Random(seed)
        assert any(is_killed(draw) for _ in range(30)), "the run always ended before the kill"

    for_each(attempt, range(count))


def test_a_killed_ais_run_goes_on_from_its_saved_progress(bench):
    def saves_in(calls):
        return sum(call.kind == "rename" and "evaluations/" in call.path for call in calls)

    with bench.trial() as trial:
        kill_at(trial, bench.whole(), call="rename", path="evaluations/", at=3)
        assert trial.drafts()
        command = assert_recovers(trial, bench.whole())
        assert "resuming the evaluation" in command.note("err")
        assert saves_in(command.calls()) == saves_in(bench.whole().trace) - 2


def test_an_evaluation_leaves_the_draft_of_a_live_one_alone(bench):
    ais = ("evaluate", "run", "--chains", 5, "--steps", 10, "--json")
    with bench.trial(bench.whole()) as trial:
        first = trial.start(*ais, call="rename", path="evaluations/", at=1, signals=[SIGSTOP])
        first.wait_until_frozen()
        second = trial.finish(*ais)
        os.kill(first.pid(), SIGCONT)
        first.ends(0)
        assert (first.results(), trial.drafts()) == (second.results(), set())


def test_a_kill_while_a_finished_run_grows(bench):
    longer = "stages.2={updates: 2, batch: 5}"
    whole = bench.whole(longer)
    with bench.trial() as finished:
        finished.finish(*TRAIN, "evaluate=[]")
        with bench.trial(finished) as trial:
            trace = trial.finish(*TRAIN, longer).calls()

        def attempt(call):
            with bench.trial(finished) as trial:
                assert trial.start(*TRAIN, longer, signals=[SIGKILL], at=call.number).wait() == [KILLED]
                assert_recovers(trial, whole, longer)

        moves = [call for call in trace if call.kind in ("rename", "unlink") and "evaluations/" not in call.path]
        for_each(attempt, moves[:: scaled(1, 7)])


def test_a_kill_while_saving_on_a_stop(bench):
    rarely = "checkpoint.every=1h"
    with bench.trial() as trial:
        trial.finish(*TRAIN, rarely, "--stop-after", 1, status=STOPPED)
        fault = {"call": "write", "path": "checkpoints/", "at": 5, "partial": 1, "signals": [SIGKILL]}
        assert trial.start(*TRAIN, rarely, "--stop-after", 3, **fault).wait() == [KILLED]
        assert (len(trial.metrics()), trial.updates("run/checkpoints")) == (3, [1])
        assert_recovers(trial, bench.whole())
