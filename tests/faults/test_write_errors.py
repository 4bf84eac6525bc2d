"""A full disk or an I/O error ends every rank with status 1 and one message, and loses nothing that was saved."""

import os
import shutil
from errno import EIO, ENOSPC

import pytest
from faults import FAILED, TRAIN, checkpoint, for_each, scaled, spread
from support import PROGRAM, STOPPED, binary_rows

# The shortest run that writes every sort of file, and deletes a checkpoint.
SHORT = (
    "stages=[{updates: 2, batch: 10, centering: false, sampler: cd}]",
    "checkpoint.keep=1",
    "evaluate.0.steps=1",
)
both_errors = pytest.mark.parametrize("errno", [ENOSPC, EIO], ids=["ENOSPC", "EIO"])


def fallible(trace):
    """Leaves out deletions, and giving up the lock, which comes when all is done."""
    release = next((call.number for call in trace if call[1:3] == ("truncate", "run/.lock")), len(trace) + 1)
    return [call for call in trace[: release - 1] if call.kind != "unlink"]


def fail_at(trial, arguments, call, errno, ranks=1):
    partial = int(errno == ENOSPC and call.number % 2 == 1)
    command = trial.start(*arguments, ranks=ranks, at=call.number, errno=errno, partial=partial)
    assert os.strerror(errno) in command.ends(FAILED), str(command)
    assert command.struck().kind == call.kind, str(command)
    assert trial.drafts() == set(), str(command)
    return command


def assert_survives(trial, whole, call, errno, ranks=1):
    command = fail_at(trial, (*TRAIN, *SHORT), call, errno, ranks)
    before = command.calls()[: call.number - 1]
    saved = [each.path for each in before if each.kind == "rename" and each.path.endswith(".h5")]
    assert {name for name in saved if "checkpoints/" in name} - trial.files() <= {checkpoint(1)}, str(command)
    assert checkpoint(1) not in saved or trial.files() & {checkpoint(1), checkpoint(2)}, str(command)
    trial.assert_saved_files_match(whole)
    trial.assert_ends_as(whole, *SHORT)


@both_errors
@pytest.mark.parametrize(("ranks", "count"), [(1, scaled(None, 6)), (2, scaled(8, 1))])
def test_an_error_at_each_call_of_a_run(bench, ranks, count, errno):
    whole = bench.whole(*SHORT)
    calls = fallible(whole.trace)
    assert {call.kind for call in calls} >= {"create", "write", "fsync", "close", "rename", "mkdir"}

    def attempt(call):
        with bench.trial() as trial:
            assert_survives(trial, whole, call, errno, ranks)

    # A shift by the error's number gives each error other calls.
    for_each(attempt, spread(calls[errno:], count) if count else calls)


@both_errors
def test_an_error_at_each_call_of_tidying_up(bench, errno):
    """The newest checkpoint is damaged, so the run sets it aside and cuts its metrics back."""
    whole = bench.whole(*SHORT)
    with bench.trial() as untidy:
        untidy.finish(*TRAIN, *SHORT, "--stop-after", 1, status=STOPPED)
        (untidy / checkpoint(2)).write_bytes((whole / checkpoint(2)).read_bytes()[:-1])
        with (untidy / "run/metrics.jsonl").open("a") as metrics:
            metrics.write('{"update": 2, "st')
        with bench.trial(untidy) as trial:
            trace = trial.finish(*TRAIN, *SHORT).calls()
        calls = trace[: next(call.number for call in trace if "state.json" in call.path)]
        assert {("truncate", "run/metrics.jsonl"), ("rename", f"{checkpoint(2)}.damaged")} <= {c[1:3] for c in calls}

        def attempt(call):
            with bench.trial(untidy) as trial:
                fail_at(trial, (*TRAIN, *SHORT), call, errno)
                assert trial.saved(checkpoint(1)) == whole.saved(checkpoint(1))
                trial.assert_ends_as(whole, *SHORT)

        for_each(attempt, scaled(calls, [call for call in calls if call.kind == "truncate"]))


def test_an_error_in_giving_up_the_lock_does_no_harm(bench):
    whole = bench.whole(*SHORT)
    with bench.trial() as trial:
        assert trial.finish(*TRAIN, *SHORT, call="truncate", path=".lock", at=1, errno=EIO).struck()
        assert "already finished" in trial.assert_ends_as(whole, *SHORT).note("err")


def test_a_stop_that_cannot_save_is_a_failure(bench):
    with bench.trial() as trial:
        fault = {"call": "write", "path": "checkpoints/", "at": 1, "errno": EIO}
        assert checkpoint(2) in trial.start(*TRAIN, "checkpoint.every=1h", "--stop-after", 2, **fault).ends(FAILED)
        assert trial.state()["state"] == "failed"
        trial.assert_ends_as(bench.whole())


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (("infer", "run", "--data", "v=rows.npy"), "out.npy"),
        (("infer", "run", "--data", "v=rows.npy"), "out.h5"),
        (("infer", "run", "--data", "v=rows.npy"), "out.csv"),
        (("sample", "run", "--sweeps", 2), "out.png"),
        (("sample", "run", "--sweeps", 2, "--count", 300), "out.npy"),
    ],
)
def test_an_output_is_whole_or_as_it_was(bench, arguments, output):
    output = f"results/{output}"
    arguments = (*arguments, "-o", output)
    with bench.trial(bench.whole(*SHORT)) as start:
        start.save(rows=binary_rows(600, 16))
        (start / "results").mkdir()
        calls = start.finish(*arguments).calls()
        # Before it computes, `sample` tries its output with a draft that it throws away.
        calls = calls[max((call.number for call in calls if call.kind == "unlink"), default=0) :]
        assert {call.kind for call in calls} >= {"create", "write", "fsync", "close", "rename"}
        complete = (start / output).read_bytes()
        (start / output).write_bytes(b"an earlier result")

        def attempt(case):
            call, errno, ranks = case
            with bench.trial(start) as trial:
                assert output in fail_at(trial, arguments, call, errno, ranks).note("err")
                assert (trial / output).read_bytes() == (complete if call == calls[-1] else b"an earlier result")

        last_write = [call for call in calls if call.kind == "write"][-1]
        cases = [(call, errno, 1) for call in calls for errno in (ENOSPC, EIO)]
        for_each(attempt, scaled([*cases, (last_write, ENOSPC, 2)], [(last_write, ENOSPC, 1)]))


# The mount is private to the script, which copies out what the command left there.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=$0 tmpfs disk || exit 99
cd disk && "$@"
status=$?
cp -R . .. && exit $status
"""


def run_on_a_small_disk(trial, size, *arguments):
    (trial / "disk").mkdir(exist_ok=True)
    isolated = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", ON_A_SMALL_DISK, size]
    if not shutil.which("unshare") or trial.execute([*isolated, "true"], status=None).returncode != 0:
        pytest.skip("no right to mount a small file system")
    done = trial.execute([*isolated, PROGRAM, *arguments], FAILED, {"DATA": str(trial.data)})
    assert done.stderr.count(os.strerror(ENOSPC)) == 1, done.stderr
    assert done.stderr.endswith(f"{os.strerror(ENOSPC)}\n"), done.stderr
    assert trial.drafts() == set()


def test_a_real_disk_fills_during_a_run(bench):
    whole, page = bench.whole(), os.sysconf("SC_PAGE_SIZE")
    too_few = sum(-(-path.stat().st_size // page) for path in (whole / "run").rglob("update-*.h5"))

    def attempt(pages):
        with bench.trial() as trial:
            run_on_a_small_disk(trial, pages * page, "train", "../job.yaml", "checkpoint.keep=10")
            trial.assert_saved_files_match(whole)
            saved = len(trial.updates("run/checkpoints"))
            trial.assert_ends_as(whole)
            return saved

    assert max(for_each(attempt, spread(range(1, too_few + 1), scaled(24, 2)))) >= 5


@pytest.mark.parametrize("output", scaled(["out.npy", "out.h5", "out.csv"], ["out.h5"]))
def test_a_real_disk_fills_during_an_output(bench, output):
    with bench.trial(bench.whole(*SHORT)) as trial:
        run_on_a_small_disk(trial, "64k", "sample", "../run", "--sweeps", 2, "--count", 10000, "-o", output)
        assert output not in trial.files()
