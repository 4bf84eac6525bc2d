"""What a run folder holds, and how a run is continued, lengthened, moved and guarded."""

import shutil

import numpy as np
import pytest
import yaml
from support import BAD_INPUT, HIDDEN_BIAS, LAYER, SMALL_JOB, STOPPED, VISIBLE_BIAS, WEIGHT, datasets

CONSTANT_RATE = "stages.0.optimizer.rate={from: 0.1, to: 0.1}"


@pytest.fixture
def stopped(small):
    """The small job stopped at update 12 of 20 in `run`, and unbroken in `whole`."""
    (small / "job.yaml").write_text(SMALL_JOB + "checkpoint: {every: 5}\nmonitor: {every: 2}\n")
    small.run("train", "job.yaml", "output=whole")
    small.run("train", "job.yaml", "--stop-after", 12, status=STOPPED)
    return small


def newest_checkpoint(work):
    return max((work / "run/checkpoints").glob("*.h5"))


def damage_weights(work, path):
    content = bytearray(path.read_bytes())
    content[content.index(work.bits(path)[WEIGHT])] ^= 1
    path.write_bytes(content)


def test_the_layout(small):
    keys = ["checkpoint={every: 3, keep: 2, archive: 9}", "stages.1={updates: 5}", "evaluate=[exact]"]
    small.run("train", "job.yaml", *keys)
    names = {path.name for path in (small / "run").iterdir()} - {".lock"}
    assert names == {"job.yaml", "model.h5", "checkpoints", "archive", "evaluations", "metrics.jsonl", "state.json"}
    assert small.updates("run/checkpoints") == [24, 25]
    assert small.updates("run/archive") == [9, 18, 20, 25]
    assert small.bits(newest_checkpoint(small)) == small.bits(max((small / "run/archive").iterdir())) == small.bits()


def test_the_files_are_plain_to_read(small):
    small.run("train", "job.yaml", "stages.0.sampler.chains=7")
    found = {name: (values.shape, values.dtype) for name, values in small.parameters().items()}
    assert found == {WEIGHT: ((16, 6), "float32"), VISIBLE_BIAS: ((16,), "float32"), HIDDEN_BIAS: ((6,), "float32")}
    model = datasets(small / "run/model.h5")
    assert model["format"] == 2
    assert yaml.safe_load(model["job"]) == yaml.safe_load((small / "run/job.yaml").read_text())
    assert not any(name.startswith("state/") for name in model)
    assert datasets(newest_checkpoint(small), "state")["chains/v"].shape == (7, 16)


def test_metrics(small):
    small.run("train", "job.yaml", "monitor.every=8", "stages.1={epochs: 2, batch: 41}", "data.valid={v: test.npy}")
    lines = small.metrics()
    assert [(line["stage"], line["update"]) for line in lines[:3]] == [(0, 8), (0, 16), (0, 20)]
    assert [line["stage"] for line in lines[3:]] == [1]
    assert lines[0]["epoch"] == pytest.approx(80 / 103)
    assert [line["seconds"] for line in lines] == sorted(line["seconds"] for line in lines)
    last = lines[-1]
    assert last["largest_weight"] == pytest.approx(np.abs(small.parameters()[WEIGHT]).max())
    for split, source in {"train": "v=train.npy", "valid": "v=test.npy"}.items():
        free_energy = small.array("score", "run", "--data", source)[:, 0].mean()
        activity = small.array("infer", "run", "--data", source).mean()
        assert last[split]["free_energy"] == pytest.approx(free_energy, abs=1e-3)
        assert last[split]["hidden_activity"] == pytest.approx(activity, abs=1e-3)


def test_a_stopped_run_has_no_model_but_can_be_looked_at(stopped):
    assert not (stopped / "run/model.h5").exists()
    assert stopped.updates("run/checkpoints") == [5, 10, 12]
    assert "has not finished" in stopped.run("evaluate", "run").stderr
    assert stopped.result("evaluate", "run")["update"] == 12


@pytest.mark.parametrize("command", [("train", "job.yaml"), ("resume", "run")])
def test_a_command_continues_and_then_does_nothing(stopped, command):
    assert "stopped at update 15 of 20" in stopped.run(*command, "--stop-after", 15, status=STOPPED).stderr
    assert "resuming from" in stopped.run(*command).stderr
    assert stopped.bits() == stopped.bits("whole")
    assert "already finished" in stopped.run(*command).stderr
    assert stopped.measurements() == stopped.measurements("whole")


def test_a_finished_run_is_not_written_to(trained):
    before = trained.contents()
    trained.run("train", "job.yaml")
    trained.run("resume", "run")
    assert trained.contents() == before


def test_stopping_at_the_last_update_or_later_finishes(small):
    for stop in (20, 21):
        small.run("train", "job.yaml", "--stop-after", stop, f"output=at-{stop}")
    assert small.bits("at-20") == small.bits("at-21")


def test_metrics_do_not_repeat_when_updates_are_redone(stopped):
    newest_checkpoint(stopped).unlink()
    assert stopped.metrics()[-1]["update"] == 12
    stopped.run("resume", "run")
    assert [line["update"] for line in stopped.metrics()] == list(range(2, 21, 2))
    assert stopped.measurements() == stopped.measurements("whole")


def test_a_damaged_checkpoint_is_found_and_passed_over(stopped):
    damage_weights(stopped, newest_checkpoint(stopped))
    assert [file["sound"] for file in stopped.results("inspect", "run", status=BAD_INPUT)] == [True, True, False]
    assert "damaged" in stopped.run("resume", "run").stderr
    assert stopped.bits() == stopped.bits("whole")


def test_a_damaged_model_is_refused(trained):
    damage_weights(trained, trained / "run/model.h5")
    assert "run/model.h5" in trained.refusal("evaluate", "run")


def test_inspect_lists_the_contents_and_tells_models_apart(stopped):
    whole = stopped.result("inspect", "whole/model.h5")
    assert (whole["sound"], whole["kind"], whole["update"]) == (True, "model", 20)
    assert {item["name"] for item in whole["contents"]} == {f"/{name}" for name in datasets(stopped / "whole/model.h5")}
    assert stopped.result("inspect", newest_checkpoint(stopped))["digest"] != whole["digest"]
    stopped.run("resume", "run")
    assert whole["digest"] in stopped.run("inspect", "run/model.h5").stdout


@pytest.mark.parametrize("longer", ["stages.0.updates=33", "stages.1={updates: 13, optimizer: adam}"])
@pytest.mark.parametrize("command", [("train", "job.yaml", CONSTANT_RATE), ("resume", "run")])
def test_a_finished_run_may_grow(small, command, longer):
    small.run("train", "job.yaml", CONSTANT_RATE, longer, "output=whole")
    small.run("train", "job.yaml", CONSTANT_RATE)
    first = small.metrics()
    small.run(*command, longer)
    assert small.bits() == small.bits("whole")
    assert small.metrics()[:-1] == first, "finished work was redone"
    assert small.updates("run/archive") == [20, 33]
    assert "already finished" in small.run("resume", "run").stderr


def test_a_finished_run_may_gain_an_evaluation(trained):
    before = trained.contents()["run/model.h5"]
    assert trained.result("resume", "run", "evaluate=[exact]") == trained.result("evaluate", "run")
    assert trained.contents()["run/model.h5"] == before


def test_a_checkpoint_branches_off_into_a_new_folder(stopped):
    assert "output=" in stopped.refusal("resume", newest_checkpoint(stopped))
    stopped.run("resume", newest_checkpoint(stopped), "output=branch")
    assert stopped.bits("branch") == stopped.bits("whole")
    assert stopped.updates("run/checkpoints") == [5, 10, 12]


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["seed=2", "stages.0.batch=11"], ["seed is 2, was 1", "stages.0.batch is 11, was 10"]),
        ([f"{LAYER}.size=7"], ["size is 7, was 6"]),
        (["stages.0.optimizer=adam"], ["stages.0.optimizer is adam, was sgd"]),
        (["data.valid.fraction=0.3"], ["data.valid.fraction"]),
        (["stages.0.updates=11"], ["stages.0", "12 are done"]),
        (["data.train.v=test.npy"], ["data.train", "test.npy"]),
    ],
)
@pytest.mark.parametrize("command", [("train", "job.yaml"), ("resume", "run")])
def test_a_changed_job_is_refused(stopped, command, overrides, words):
    message = stopped.refusal(*command, *overrides)
    assert [word for word in words if word not in message] == [], message


def test_data_changed_in_one_value_is_refused(stopped):
    rows = np.load(stopped / "train.npy")
    rows[50, 3] ^= 1
    stopped.save(train=rows)
    assert "train.npy" in stopped.refusal("resume", "run")
    assert "train.npy" in stopped.refusal("evaluate", "whole", "--split", "valid")


def test_a_checkpoint_of_another_job_is_refused(stopped):
    stopped.run("train", "job.yaml", "seed=2", "output=other", "--stop-after", 14, status=STOPPED)
    shutil.copy(max((stopped / "other/checkpoints").iterdir()), stopped / "run/checkpoints")
    assert "seed" in stopped.refusal("resume", "run")


def test_the_folder_may_move(stopped):
    (stopped / "run").rename(stopped / "moved")
    stopped.run("resume", "moved")
    assert stopped.bits("moved") == stopped.bits("whole")
    assert stopped.result("evaluate", "moved")["log_z"] == stopped.result("evaluate", "whole")["log_z"]
    assert not (stopped / "run").exists()


def test_the_data_may_move(stopped):
    (stopped / "train.npy").rename(stopped / "moved.npy")
    assert "train.npy" in stopped.refusal("resume", "run")
    stopped.run("resume", "run", "data.train.v=moved.npy")
    assert stopped.bits() == stopped.bits("whole")
    assert stopped.result("evaluate", "run", "--split", "valid")["log_likelihood"]["rows"] == 21


def test_paths_are_relative_to_the_job_and_output_to_the_working_folder(trained):
    (trained / "project").mkdir()
    for name in ("job.yaml", "train.npy", "test.npy"):
        (trained / name).rename(trained / "project" / name)
    trained.run("train", "project/job.yaml", "output=here", "data.test.v=project/test.npy")
    assert trained.bits("here") == trained.bits()


def test_a_folder_of_other_files_is_not_overwritten(small):
    assert "job.yaml" in small.refusal("train", "job.yaml", "output=.")


def test_a_second_writer_is_refused_and_the_first_goes_on(small):
    with small.endless_training("monitor.every=1000") as first:
        small.wait_for_metrics(first, update=1)
        job, begun = (small / "run/job.yaml").read_text(), small.metrics()
        for command, ranks in [(("train", "job.yaml"), 1), (("resume", "run"), 2)]:
            done = small.run(*command, ranks=ranks, status=BAD_INPUT)
            assert done.stderr.count("another run is writing this folder") == 1
        small.wait_for_metrics(first, update=small.metrics()[-1]["update"] + 1)
        assert (small / "run/job.yaml").read_text() == job
        assert small.metrics()[: len(begun)] == begun


def test_a_branch_that_adds_a_stage_resumes_to_the_same_bits(trained):
    branch = ["resume", "run/model.h5", "stages.1={updates: 30}"]
    trained.run(*branch, "output=whole")
    trained.run(*branch, "output=broken", "--stop-after", 1, status=STOPPED)
    trained.run("resume", "broken")
    assert trained.updates("broken/archive") == [50]
    assert trained.bits("broken") == trained.bits("whole")


def test_queries_pass_over_a_damaged_checkpoint(small):
    small.run("train", "job.yaml", "checkpoint.every=5", "--stop-after", 15, status=STOPPED)
    newest_checkpoint(small).write_bytes(b"cut off")
    assert small.result("evaluate", "run")["update"] == 10


def test_the_archive_alone_still_guards_the_folder(small):
    small.run("train", "job.yaml", "checkpoint.archive=5")
    (small / "run/model.h5").unlink()
    shutil.rmtree(small / "run/checkpoints")
    assert "seed" in small.refusal("train", "job.yaml", "seed=2")
    small.run("train", "job.yaml", "stages.0.updates=7")
    assert small.updates("run/archive") == [7]
    assert len(list((small / "run/archive").glob("*.superseded"))) == 4


def test_a_branch_goes_on_only_from_its_own_origin(small):
    small.run("train", "job.yaml", "checkpoint.every=5")
    earlier, later = sorted((small / "run/checkpoints").iterdir())[:2]
    small.run("resume", earlier, "output=branch", "--stop-after", 12, status=STOPPED)
    assert "did not branch off from" in small.refusal("resume", later, "output=branch")
    small.run("resume", earlier, "output=branch")
    assert small.bits("branch") == small.bits()
