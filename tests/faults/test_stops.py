"""Signals, checkpoints by time, and divergence."""

import itertools
import os
import re
from signal import SIGCONT, SIGINT, SIGSTOP, SIGTERM, SIGUSR1

import numpy as np
import pytest
from faults import FAILED, TRAIN, checkpoint, scaled
from support import LAYER, STOPPED, datasets

RARELY = "checkpoint.every=1h"
AT_UPDATE_2 = {"call": "write", "path": "metrics.jsonl", "at": 2}
SIGNALS = [SIGTERM, SIGUSR1, SIGINT]


def assert_stopped(trial, command, update):
    assert f"stopped at update {update} of 7" in command.ends(STOPPED)
    assert trial.updates("run/checkpoints")[-1] == update
    assert (trial.state()["state"], trial.state()["update"]) == ("stopped", update)
    assert "run/model.h5" not in trial.files()


def signal_one_rank(command, rank, number):
    """Rank 0 has frozen itself at a chosen call, and so holds up the others."""
    command.wait_until_frozen()
    os.kill(command.pid(rank), number)
    os.kill(command.pid(), SIGCONT)


@pytest.mark.parametrize(
    "signals",
    scaled([[SIGTERM], [SIGUSR1], [SIGINT], [SIGTERM] * 2, [SIGUSR1] * 2, SIGNALS], [[SIGTERM, *SIGNALS]]),
    ids=lambda signals: "+".join(each.name for each in signals),
)
def test_signals_stop_a_run_at_the_next_update(bench, signals):
    with bench.trial() as trial:
        assert_stopped(trial, trial.start(*TRAIN, RARELY, signals=signals, **AT_UPDATE_2), 3)
        assert checkpoint(3) in trial.assert_ends_as(bench.whole()).note("err")


@pytest.mark.parametrize(
    ("number", "rank", "ranks", "later"),
    scaled([(SIGTERM, 1, 2, 3), (SIGUSR1, 2, 3, 1), (SIGINT, 0, 2, 1)], [(SIGINT, 1, 2, 1)]),
)
def test_a_signal_to_one_rank_stops_all(bench, number, rank, ranks, later):
    with bench.trial() as trial:
        command = trial.start(*TRAIN, RARELY, ranks=ranks, signals=[SIGSTOP], **AT_UPDATE_2)
        signal_one_rank(command, rank, number)
        assert_stopped(trial, command, 3)
        trial.assert_ends_as(bench.whole(), ranks=later)


def test_a_second_interrupt_ends_the_process_at_once(bench):
    with bench.trial() as trial:
        command = trial.start(*TRAIN, RARELY, signals=[SIGINT, SIGINT], **AT_UPDATE_2)
        assert command.wait() == [128 + SIGINT]
        assert command.calls()[-1].struck
        trial.assert_ends_as(bench.whole())


@pytest.mark.parametrize("number", scaled(SIGNALS, [SIGUSR1]))
def test_a_signal_during_start_up_is_not_lost(bench, number):
    with bench.trial() as trial:
        for update, ranks in [(1, 1), (2, scaled(2, 1))]:
            assert_stopped(trial, trial.start(*TRAIN, RARELY, ranks=ranks, signals=[number], at=1), update)
        trial.assert_ends_as(bench.whole())


@pytest.mark.parametrize(
    ("path", "update"), [(f"update-{2:015}", 3), (f"update-{3:015}", 4), (f"update-{4:015}", 5)][: scaled(3, 1)]
)
def test_a_signal_during_a_save_and_around_the_end_of_a_stage(bench, path, update):
    with bench.trial() as trial:
        assert_stopped(trial, trial.start(*TRAIN, signals=[SIGTERM], call="write", path=path, at=3), update)
        trial.assert_ends_as(bench.whole())


def test_a_signal_at_the_last_update_lets_the_run_finish(bench):
    with bench.trial() as trial:
        assert trial.finish(*TRAIN, "evaluate=[]", signals=[SIGTERM], **AT_UPDATE_2 | {"at": 6}).struck()
        assert trial.bits() == bench.whole().bits()


@pytest.mark.parametrize(
    ("overrides", "task"),
    [((), "AIS of 60 steps"), (("evaluate=[exact]", f"{LAYER}.size=20", "data.train.v=${DATA}/wide.npy"), "exact sum")],
    ids=["ais", "exact"],
)
def test_signals_stop_an_evaluation_that_then_goes_on(bench, overrides, task):
    np.save(bench.folder / "wide.npy", np.tile(np.load(bench.folder / "train.npy"), 2))
    whole, done = bench.whole(*overrides), []
    at_the_start = {"call": "rename", "path": "state.json", "signals": [SIGSTOP]}
    with bench.trial() as trial:
        for number, ranks in scaled(list(zip(SIGNALS, (1, 2, 1), strict=True)), [(SIGTERM, 1), (SIGINT, 1)]):
            command = trial.start(*TRAIN, *overrides, RARELY, ranks=ranks, at=1 if done else 2, **at_the_start)
            signal_one_rank(command, ranks - 1, number)
            done += re.findall(rf"{task} stopped at (\d+) of", command.ends(STOPPED))
            assert (trial.state()["state"], trial.evaluations()) == ("stopped", {})
        assert len(done) == len(trial.commands)
        assert all(int(earlier) < int(later) for earlier, later in itertools.pairwise(done))
        assert "resuming the evaluation" in trial.assert_ends_as(whole, *overrides, ranks=scaled(3, 2)).note("err")
        assert [path.suffix for path in (trial / "run/evaluations").iterdir()] == [".json"]


def test_the_evaluate_command_stops_and_goes_on(bench):
    ais = ("--method", "ais", "--chains", 9, "--steps", 300, "--json")
    with bench.trial(bench.whole()) as trial:
        (expected,) = trial.finish("evaluate", "all", *ais).results()
        fault = {"call": "rename", "path": "evaluations/", "at": 2, "signals": [SIGUSR1]}
        assert "stopped at 150 of" in trial.start("evaluate", "run", *ais, **fault).ends(STOPPED)
        command = trial.finish("evaluate", "run", *ais, ranks=scaled(2, 1))
        assert "resuming the evaluation" in command.note("err")
        assert command.results() == [expected | {"model": "run/model.h5"}]


@pytest.mark.parametrize("ranks", scaled([1, 2], [1]))
def test_checkpoints_by_time(bench, ranks):
    """A checkpoint records the time trained, which bounds the gaps from below on a machine of any speed."""
    endless = ("stages=[{updates: 1e9, batch: 10}]", "monitor.every=1e9", "checkpoint={every: 0.1s, keep: 1000}")
    with bench.trial() as trial:
        fault = {"call": "rename", "path": "checkpoints/", "at": 4, "signals": [SIGTERM]}
        trial.finish(*TRAIN, *endless, ranks=ranks, status=STOPPED, **fault)
        saved = [datasets(path, "state") for path in sorted((trial / "run/checkpoints").iterdir())]
        assert len(saved) == 5
        if ranks == 1:  # otherwise another rank's clock may call for the checkpoint
            assert min(np.diff([0, *(state["seconds"][0] for state in saved[:4])])) >= 0.1


def test_no_checkpoint_comes_before_its_time(bench):
    with bench.trial() as trial:
        trial.finish(*TRAIN, RARELY, "checkpoint.keep=100")
        assert trial.updates("run/checkpoints") == [4, 7]


def assert_all_is_finite(trial):
    for path in (trial / "run").rglob("*.h5"):
        spoilt = [name for name, values in datasets(path).items() if name != "job" and not np.isfinite(values).all()]
        assert spoilt == [], path


@pytest.mark.parametrize(
    ("optimizer", "ranks"),
    [
        ("{weight_decay: 1e6}", 1),
        ("{weight_decay: 1e6, momentum: 0.9}", scaled(2, 1)),
        ("{method: adam, weight_decay: 1e30}", 1),
    ],
)
def test_divergence_names_the_cause_and_the_last_good_checkpoint(bench, optimizer, ranks):
    wild = (
        f"stages.1={{updates: 100, batch: 9, optimizer: {optimizer}}}",
        "checkpoint={every: 2, keep: 99, archive: 1}",
    )
    with bench.trial() as trial:
        message = trial.start(*TRAIN, *wild, ranks=ranks).ends(FAILED)
        assert re.search(r'diverged: ".*v-h.*" is no longer finite.*weight decay of stages\.1', message), message
        assert message.endswith(f"The last good checkpoint is {checkpoint(trial.updates('run/checkpoints')[-1])}")
        assert (trial.state()["state"], f"harmonium: {trial.state()['message']}") == ("failed", message)
        assert trial.start(*TRAIN, *wild).ends(FAILED) == message
        assert "run/model.h5" not in trial.files()
        assert_all_is_finite(trial)
        trial.finish(
            "resume", checkpoint(4), "output=tamed", "stages.1={updates: 3, batch: 9, optimizer: {momentum: 0.5}}"
        )
        assert trial.bits("tamed") == bench.whole().bits()


def test_divergence_before_any_checkpoint(bench):
    with bench.trial() as trial:
        wild = "stages=[{updates: 100, optimizer: {weight_decay: 1e6}}]"
        assert "No checkpoint had been saved" in trial.start(*TRAIN, wild, "checkpoint={every: 1h}").ends(FAILED)
        assert [name for name in trial.files() if name.endswith(".h5")] == []
