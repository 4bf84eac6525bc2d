"""One writer for each run folder, whatever the file system makes of file locks."""

import os
from concurrent.futures import ThreadPoolExecutor
from errno import ENOLCK, ENOSYS
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import pytest
from faults import FAILED, TRAIN, scaled, wait_until
from support import BAD_INPUT, STOPPED

IN_USE = "another run is writing this folder"
AT_UPDATE_2 = {"call": "rename", "path": "checkpoints/", "at": 2}
# Long, but with little to write.
ENDLESS = ("stages=[{updates: 1e9, batch: 10}]", "monitor.every=200", "checkpoint={every: 1h}")

# What the file system does with locks, and whether the runs are on several machines.
SYSTEMS = {
    "sound": ("", False),
    "sound-nodes": ("", True),
    "ENOLCK": (ENOLCK, False),
    "ENOSYS-nodes": (ENOSYS, True),
    "granted": ("granted", False),
    "granted-nodes": ("granted", True),
    "per-node": ("node", True),
}


def place(system, index):
    locks, several = SYSTEMS[system]
    # As in a SLURM job, though with no squeue to ask for its time limit.
    env = {"SLURM_JOB_ID": index + 1, "PATH": os.devnull} if locks == "node" else {}
    return {"locks": locks, "node": index + 1 if several else 0, "env": env}


def writes_of(command):
    return [call for call in command.calls() if call.path not in ("run", "run/.lock")]


def a_killed_holder_does_not_block(bench, system):
    with bench.trial() as trial:
        assert trial.start(*TRAIN, signals=[SIGKILL], **place(system, 0), **AT_UPDATE_2).wait() == [128 + SIGKILL]
        heir = trial.finish(*TRAIN, **place(system, 1))
        assert ("waiting up to" in heir.note("err")) == (system != "sound"), str(heir)
        trial.assert_is(bench.whole(), str(heir))


def a_frozen_holder_writes_no_more(bench, system, moment):
    with bench.trial() as trial:
        keep = "checkpoint.keep=100"  # so that all that the holder wrote is still there when it wakes
        holder = trial.start(*TRAIN, keep, signals=[SIGSTOP], **place(system, 0), **moment)
        holder.wait_until_frozen()
        trial.finish(*TRAIN, keep, **place(system, 1))
        before = trial.contents()
        os.kill(holder.pid(), SIGCONT)
        assert "taken over" in holder.ends(FAILED), str(holder)
        assert trial.contents() == before, str(holder)
        trial.assert_is(bench.whole(), str(holder))


MOMENTS = {
    "after-metrics": ("sound-nodes", {"call": "close", "path": "metrics.jsonl", "at": 4}),
    "in-a-checkpoint": ("ENOLCK", {"call": "write", "path": "checkpoints/", "at": 3}),
    "before-renaming": ("per-node", AT_UPDATE_2),
    "before-pruning": ("granted-nodes", {"call": "fsync", "path": "checkpoints", "at": 4}),
    "in-the-model": ("ENOSYS-nodes", {"call": "write", "path": "model.h5", "at": 3}),
}
KILLED_ON = scaled(list(SYSTEMS), ["sound", "ENOLCK"])
FROZEN_AT = scaled(list(MOMENTS), ["before-renaming", "before-pruning"])


@pytest.fixture(scope="module")
def leases(bench):
    """Cases that wait out a lease, all started at once, so that they wait together and beside the other tests."""
    bench.whole()
    with ThreadPoolExecutor(len(SYSTEMS) + len(MOMENTS)) as pool:
        yield {name: pool.submit(a_killed_holder_does_not_block, bench, name) for name in KILLED_ON} | {
            name: pool.submit(a_frozen_holder_writes_no_more, bench, *MOMENTS[name]) for name in FROZEN_AT
        }


@pytest.mark.usefixtures("leases")
@pytest.mark.parametrize("system", scaled(list(SYSTEMS), ["sound", "granted", "per-node"]))
def test_many_starts_give_one_writer(bench, system):
    with bench.trial() as trial:
        # Each freezes as it reaches for the lock, so that all can be let go together.
        gate = {"call": "create", "path": ".lock", "at": 1, "signals": [SIGSTOP]}
        rivals = [trial.start(*TRAIN, *ENDLESS, **place(system, i), **gate) for i in range(scaled(8, 3))]
        for rival in rivals:
            rival.wait_until_frozen()
        for rival in rivals:
            os.kill(rival.pid(), SIGCONT)

        def left():
            return [rival for rival in rivals if rival.is_running()]

        wait_until(lambda: len(left()) <= 1, "one is left")
        assert left(), "\n".join(map(str, rivals))
        (winner,) = left()
        winner.wait_until(trial.metrics, "it trains")
        late = trial.start(*TRAIN, *ENDLESS, **place(system, len(rivals)))
        late.wait_until(lambda: not late.is_running() or writes_of(late), "it is refused")
        for loser in {*rivals, late} - {winner}:
            assert writes_of(loser) == [], str(loser)
            assert IN_USE in loser.ends(BAD_INPUT)
        os.kill(winner.pid(), SIGTERM)
        winner.ends(STOPPED)
        updates = [line["update"] for line in trial.metrics()]
        assert updates == list(range(200, updates[-1] + 1, 200))


def test_a_frozen_holder_keeps_the_folder_where_its_file_lock_shows_that_it_lives(bench):
    with bench.trial() as trial:
        holder = trial.start(*TRAIN, signals=[SIGSTOP], **AT_UPDATE_2)
        holder.wait_until_frozen()
        assert f"{IN_USE}: process {holder.pid()} on " in trial.start(*TRAIN).ends(BAD_INPUT)
        os.kill(holder.pid(), SIGCONT)
        holder.ends(0)
        trial.assert_is(bench.whole())


def test_a_run_that_stopped_leaves_nothing_to_wait_for(bench):
    with bench.trial() as trial:
        trial.finish(*TRAIN, "--stop-after", 2, status=STOPPED, **place("ENOSYS-nodes", 0))
        assert "waiting" not in trial.finish(*TRAIN, **place("ENOSYS-nodes", 1)).note("err")
        trial.assert_is(bench.whole())


@pytest.mark.parametrize("system", KILLED_ON)
def test_a_killed_holder_does_not_block(leases, system):
    leases[system].result()


@pytest.mark.parametrize("moment", FROZEN_AT)
def test_a_frozen_holder_that_lost_the_folder_writes_no_more(leases, moment):
    leases[moment].result()
