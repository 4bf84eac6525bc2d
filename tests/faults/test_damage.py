"""A damaged file is refused or read correctly. It never crashes or hangs a command, nor gives it wrong values."""

import random
from signal import SIGTERM

import pytest
from faults import TRAIN, checkpoint, for_each, scaled
from support import BAD_INPUT, STOPPED

# From the checkpoint before the last, one update remains, and it needs all of Adam's state and the chains.
ONE_STAGE = ("stages.1=null", "evaluate=[]", "checkpoint.archive=null")


def damaged(content, seed):
    """Cut off, or with one or several bits flipped. HDF5 pads with zeros, so half of the flips aim at other bytes."""
    draw, content = random.Random(seed), bytearray(content)
    if seed % 5 == 0:
        return content[: draw.randrange(len(content)) if seed else 0]
    for _ in range(8 if seed % 5 == 1 else 1):
        at = draw.randrange(len(content))
        while seed % 2 and not content[at]:
            at = draw.randrange(len(content))
        content[at] ^= 1 << draw.randrange(8)
    return content


def spoil(path, seed):
    path.write_bytes(damaged(path.read_bytes(), seed))


@pytest.fixture(scope="module")
def stopped(bench):
    with bench.trial() as trial:
        trial.finish(*TRAIN, *ONE_STAGE, "--stop-after", 3, status=STOPPED)
        yield trial


def test_resuming_from_damaged_checkpoints(bench, stopped):
    whole = bench.whole(*ONE_STAGE)

    def is_refused(seed):
        with bench.trial(stopped) as trial:
            spoil(trial / checkpoint(3), seed)
            content = (trial / checkpoint(3)).read_bytes()
            said = trial.assert_ends_as(whole, *ONE_STAGE).note("err")
            refused = f"resuming from {checkpoint(3)}" not in said
            if refused:
                assert f"passing over a damaged file: {checkpoint(3)}" in said, seed
                assert f"resuming from {checkpoint(2)}" in said, seed
                assert (trial / f"{checkpoint(3)}.damaged").read_bytes() == content, seed
            assert refused or seed % 5, f"a cut-off file was read, with seed {seed}"
            return refused

    refused = for_each(is_refused, range(scaled(1000, 15)))
    assert sum(refused) > len(refused) / 2


def test_inspecting_damaged_checkpoints(bench, stopped):
    count, content = scaled(1000, 40), (stopped / checkpoint(3)).read_bytes()
    with bench.trial(stopped) as trial:
        (sound,) = trial.finish("inspect", checkpoint(3), "--json").results()
        for seed in range(count):
            (trial / checkpoint(seed)).write_bytes(damaged(content, seed))
        files = trial.finish("inspect", "run", "--json", status=BAD_INPUT).results()
        assert [file["file"] for file in files] == [checkpoint(seed) for seed in range(count)]
        for file in files:
            assert file["digest"] == sound["digest"] if file["sound"] else file["file"] in file["fault"], file


def test_using_damaged_checkpoints(bench, stopped):
    """A query reads only the arrays that it needs, without verifying the file first."""
    query = ("infer", checkpoint(3), "--split", "train", "-o", "out.npy")
    with bench.trial(stopped) as trial:
        trial.finish(*query)
        expected = (trial / "out.npy").read_bytes()

    def is_refused(seed):
        with bench.trial(stopped) as trial:
            spoil(trial / checkpoint(3), seed)
            command = trial.start(*query, ranks=2 if seed % 50 == 25 else 1)
            if command.wait()[0] == 0:
                assert (trial / "out.npy").read_bytes() == expected, seed
                return False
            assert checkpoint(3) in command.ends(BAD_INPUT), seed
            assert "out.npy" not in trial.files()
            return True

    assert set(for_each(is_refused, range(1000, 1000 + scaled(100, 8)))) == {False, True}


def test_several_ranks_pass_over_a_damaged_checkpoint(bench, stopped):
    with bench.trial(stopped) as trial:
        spoil(trial / checkpoint(3), 5)
        said = trial.assert_ends_as(bench.whole(*ONE_STAGE), *ONE_STAGE, ranks=2).note("err")
        assert (said.count("passing over"), said.count("set aside")) == (1, 1)


def test_a_run_with_no_sound_checkpoint_is_left_alone(bench, stopped):
    with bench.trial(stopped) as trial:
        for update in (2, 3):
            spoil(trial / checkpoint(update), 5)
        before = trial.contents()
        assert "no sound checkpoint" in trial.start(*TRAIN, *ONE_STAGE).ends(BAD_INPUT)
        assert trial.contents() == before


def test_a_damaged_model_is_written_again(bench):
    with bench.trial(bench.whole()) as trial:
        spoil(trial / "run/model.h5", 5)
        assert "passing over a damaged file: run/model.h5" in trial.assert_ends_as(bench.whole()).note("err")


def test_damaged_progress_of_ais_does_not_change_the_estimate(bench):
    whole = bench.whole()
    with bench.trial() as paused:
        paused.finish(*TRAIN, call="rename", path="evaluations/", at=1, signals=[SIGTERM], status=STOPPED)
        (progress,) = (name for name in paused.files() if "evaluations/" in name)

        def starts_again(seed):
            with bench.trial(paused) as trial:
                spoil(trial / progress, seed)
                said = trial.assert_ends_as(whole).note("err")
                assert progress not in trial.files()
                return "starting the evaluation again" in said

        assert any(for_each(starts_again, range(scaled(40, 4))))


def assert_result_survives(bench, change):
    whole = bench.whole()
    with bench.trial(whole) as trial:
        (result,) = (trial / "run/evaluations").iterdir()
        result.write_bytes(change(result.read_bytes()))
        assert trial.finish(*TRAIN, "--json").results()[0]["log_z"] == pytest.approx(
            whole.state()["evaluation"]["log_z"], rel=1e-10
        )
        trial.assert_is(whole)


@pytest.mark.parametrize(
    "change",
    [lambda _: b"", lambda text: text[: len(text) // 2], lambda text: bytes(len(text)), lambda _: b'{"log_z": []}'],
    ids=["empty", "cut off", "zeroed", "other JSON"],
)
def test_a_broken_result_is_computed_again(bench, change):
    assert_result_survives(bench, change)


def test_a_result_with_a_flipped_digit_is_computed_again(bench):
    def flip(text):
        at = text.index(b".", text.index(b'"value"')) + 1
        return text[:at] + bytes([text[at] ^ 1]) + text[at + 1 :]

    assert_result_survives(bench, flip)
