"""Bad input gets exit status 2 and one message with the place and the cause, before anything is written."""

import gzip
import shlex

import h5py
import numpy as np
import pytest
from oracle import Rbm
from support import INPUT, LAYER, MPIRUN, PROGRAM, SMALL_JOB, Workspace, binary_rows, idx_bytes

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(40))
JOBS = {
    "misspelt": SMALL_JOB.replace("updates", "epocs"),
    "repeated": SMALL_JOB + "output: other\n",
    "unclosed": SMALL_JOB[:-5],
    "empty": "",
    "no_model": "name: a\n",
    "negative": SMALL_JOB.replace("size: 6", "size: -6"),
    "lost_data": SMALL_JOB.replace("train.npy", "lost.npy"),
    "nested": "model: " + "[" * 100_000,
    "bomb": ALIAS_BOMB,
    "huge": SMALL_JOB + "#" * 2**21,
}

# A command, and the words of its message: the place first.
CASES = {
    "misspelt_key": ("train misspelt.yaml", "misspelt.yaml:11:6", 'unknown key "epocs"; did you mean "epochs"?'),
    "repeated_key": ("train repeated.yaml", "repeated.yaml:12:1", '"output"'),
    "cut_off_job": ("train unclosed.yaml", "unclosed.yaml:1"),
    "empty_job": ("train empty.yaml", "empty.yaml", "empty"),
    "no_model": ("train no_model.yaml", "no_model.yaml:1:1", '"model"'),
    "negative_size": ("train negative.yaml", "negative.yaml:5:", "size", "-6"),
    "missing_job": ("train lost.yaml", "lost.yaml", "No such file"),
    "job_is_binary": ("train train.npy", "train.npy"),
    "job_is_a_folder": ("train done", "done"),
    "deep_nesting": ("train nested.yaml", "nested.yaml:1:", "64"),
    "alias_bomb": ("train bomb.yaml", "bomb.yaml:", "alias"),
    "huge_job": ("train huge.yaml", "huge.yaml", "MiB"),
    "misspelt_override": ("train job.yaml stages.0.bacth=5", "stages.0.bacth=5", 'did you mean "batch"?'),
    "override_without_value": ("train job.yaml seed", "seed", "KEY=VALUE"),
    "override_past_a_list": ("train job.yaml stages.5.batch=1", "stages.5.batch=1"),
    "missing_data": ("train lost_data.yaml", "lost_data.yaml:7:", "lost.npy", "No such file"),
    "missing_test_data": ("train job.yaml data.test.v=lost.npy", "data.test.v", "No such file"),
    "unset_variable": ("train job.yaml data.train.v=${NEVER_SET}/a.npy", "data.train.v", "not set"),
    "cut_off_npy": ("train job.yaml data.train.v=cut.npy", "cut.npy", "cut off"),
    "cut_off_gzip": ("train job.yaml data.train.v=cut.gz", "cut.gz", "cut off"),
    "cut_off_hdf5": ("train job.yaml data.train.v=cut.h5", "cut.h5", "cut off"),
    "absurd_header": ("train job.yaml data.train.v=absurd.idx", "absurd.idx", "claims"),
    "not_an_array": ("train job.yaml data.train.v=misspelt.yaml", "misspelt.yaml: line "),
    "wrong_dataset": ("train job.yaml data.train.v=rows.h5:/images", "rows.h5", "images", "/pixels"),
    "no_rows": ("train job.yaml data.train.v=none.npy", "none.npy", "no "),
    "data_for_no_layer": ("train job.yaml data.train.x=train.npy", "data.train.x", '"x"'),
    "splits_differ": ("train job.yaml data.test.v=wide.npy", "wide.npy", "17 values", "16 units"),
    "shape_differs": (f"train job.yaml {INPUT}.shape=[3,5]", "train.npy", "16 values", "15 units"),
    "transposed_weights": (f"train job.yaml {LAYER}.init.weight=turned.npy", "turned.npy", "transpose"),
    "bias_too_long": (f"train job.yaml {LAYER}.init.bias=turned.npy", "turned.npy", "6 units"),
    "infinite_weight": (f"train job.yaml {LAYER}.init.weight=infinite.npy", "infinite.npy", "not finite"),
    "value_too_large": ("train job.yaml data.train.v=17.npy", "17.npy", "row 101, column 3", "preprocess"),
    "negative_value": ("train job.yaml data.train.v=-1.npy", "-1.npy", "row 101, column 3"),
    "infinite_value": ("train job.yaml data.train.v=inf.npy", "inf.npy", "row 101, column 3", "finite"),
    "likelihood_of_grey": ("train job.yaml data.test.v=0.5.npy evaluate=[exact]", "0.5.npy", "binarize"),
    "no_rows_held_out": ("train job.yaml data.valid.fraction=0.001", "data.valid", "no rows"),
    "absurd_layer": (f"train job.yaml {LAYER}.size=1e12", f"{LAYER}.size", "16777216"),
    "absurd_weights": (
        f"train job.yaml data=null stages=[] {INPUT}.shape=1e7 {LAYER}.size=1e7",
        "job.yaml:5:",
        "limit",
    ),
    "absurd_batch": ("train job.yaml stages.0.batch=1e30", "stages.0.batch", "524288"),
    "absurd_exact_sum": (
        f"train job.yaml data=null stages=[] {INPUT}.shape=99 {LAYER}.size=99 evaluate=[exact]",
        "evaluate",
        "2^99",
    ),
    "output_in_a_file": ("train job.yaml output=train.npy/run", "train.npy/run", "Not a directory"),
    "check_of_bad_data": ("check job.yaml data.train.v=17.npy", "17.npy", "row 101"),
    "no_command": ("", "--help"),
    "unknown_command": ("trian job.yaml", '"trian"', "unknown command"),
    "no_job": ("train", "train", "JOB"),
    "unknown_option": ("train job.yaml --fast", "--fast", "unknown option"),
    "option_of_another_command": ("score done --sweeps 5", "--sweeps", "unknown option"),
    "option_without_value": ("train job.yaml --stop-after", "--stop-after", "needs a value"),
    "option_not_a_number": ("train job.yaml --stop-after 5x", "--stop-after", '"5x"'),
    "option_twice": ("evaluate done --seed 1 --seed 2", "--seed", "twice"),
    "two_runs": ("inspect done large", '"large"', "takes one"),
    "resume_of_nothing": ("resume lost", "lost", "No such file"),
    "resume_of_a_plain_folder": ("resume .", "not a run folder"),
    "inspect_of_nothing": ("inspect lost", "lost", "no such"),
    "missing_run": ("evaluate lost", "lost", "No such file"),
    "cut_off_model": ("evaluate cut_model.h5", "cut_model.h5", "cut off"),
    "data_as_a_model": ("evaluate rows.h5", "rows.h5", "Harmonium"),
    "unknown_method": ("evaluate done --method guess", '"guess"', "exact"),
    "exact_with_chains": ("evaluate done --method exact --chains 8", "exact", "no chains"),
    "exact_out_of_reach": ("evaluate large --method exact", "2^99", "ais"),
    "one_chain": ("evaluate done --chains 1", "chains"),
    "absurd_steps": ("evaluate done --steps 99999999999999", "steps"),
    "unknown_split": ("evaluate done --split dev", "--split", '"dev"'),
    "absent_split": ("evaluate large --split test", "large", "no test split"),
    "data_and_split": ("evaluate done --data v=test.npy --split test", "--split", "not both"),
    "preprocessed_without_data": ("evaluate done --preprocessed", "--preprocessed", "--data"),
    "update_not_kept": ("evaluate done --at 7", "done", "update 7"),
    "at_in_a_file": ("evaluate done/model.h5 --at 20", "done/model.h5", "--at"),
    "rows_too_wide": ("infer done --data v=wide.npy -o out.npy", "wide.npy", "16 units"),
    "rows_do_not_fit": ("score done --data v=17.npy -o out.npy", "17.npy", "row 101"),
    "rows_for_no_layer": ("infer done --data x=test.npy -o out.npy", "x=test.npy", 'no layer "x"'),
    "no_rows_given": ("infer done -o out.npy", "--data"),
    "unknown_layer": ("infer done --split test --layer top -o out.npy", '"top"', "no layer"),
    "layer_is_given": ("infer done --split test --layer v -o out.npy", '"v"'),
    "no_output": ("sample done", "-o"),
    "unknown_format": ("sample done -o out.doc", "out.doc", ".npy"),
    "output_in_no_folder": ("sample done -o lost/out.npy", "lost/out.npy", "No such file"),
    "output_over_the_data": ("infer done --data v=test.npy -o test.npy", "test.npy", "overwrite"),
    "output_over_the_model": ("sample done -o done/model.h5", "done/model.h5", "overwrite"),
    "no_samples": ("sample done -n 0 -o out.npy", "--count", '"0"'),
    "absurd_samples": ("sample done -n 99999999999999 -o out.npy", "samples"),
    "sweeps_given_rows": ("sample done --split test --sweeps 5 -o out.npy", "--sweeps"),
}
# One for each point at which the ranks have to agree that they have failed.
ON_THREE_RANKS = [
    "unknown_option",
    "misspelt_key",
    "deep_nesting",
    "cut_off_npy",
    "value_too_large",
    "absurd_weights",
    "output_in_a_file",
    "cut_off_model",
    "update_not_kept",
    "rows_too_wide",
    "unknown_format",
]


def add_bad_files(work):
    for name, text in JOBS.items():
        (work / f"{name}.yaml").write_text(text)
    rows = np.load(work / "train.npy")
    work.save(wide=binary_rows(5, 17), none=rows[:0], turned=np.ones((6, 16)), infinite=np.full((16, 6), np.inf))
    for value in ["17", "-1", "inf", "0.5"]:
        spoilt = rows.astype(float)
        spoilt[101, 3] = float(value)
        work.save(**{value: spoilt})
    with h5py.File(work / "rows.h5", "w") as file:
        file["pixels"] = rows
    for name, whole in {"cut.npy": "train.npy", "cut.h5": "rows.h5", "cut_model.h5": "done/model.h5"}.items():
        (work / name).write_bytes((work / whole).read_bytes()[:-20])
    (work / "cut.gz").write_bytes(gzip.compress(idx_bytes(rows))[:-20])
    (work / "absurd.idx").write_bytes(b"\0\0\x08\x02" + (2**31 - 1).to_bytes(4, "big") + (2**24).to_bytes(4, "big"))


@pytest.fixture(scope="module")
def bad(tmp_path_factory):
    """The small job, finished in `done`; a model too large to enumerate in `large`; and every faulty file."""
    work = Workspace(tmp_path_factory.mktemp("bad"))
    work.import_model(Rbm.random(99, 99), run="large")
    work.add_small_job().run("train", "job.yaml", "output=done")
    add_bad_files(work)
    return work


@pytest.mark.parametrize("case", CASES)
def test_one_message_with_the_place_and_the_cause(bad, case):
    command, *words = CASES[case]
    message = bad.refusal(*shlex.split(command))
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize("case", ON_THREE_RANKS)
def test_three_ranks_say_the_same_once(bad, case):
    arguments = shlex.split(CASES[case][0])
    assert bad.refusal(*arguments, ranks=3) == bad.refusal(*arguments)


def test_an_unknown_instruction_set(bad):
    message = bad.refusal("train", "job.yaml", env={"HARMONIUM_ISA": "mmx"})
    assert "HARMONIUM_ISA" in message
    assert '"mmx"' in message


@pytest.mark.parametrize(
    ("command", "setting", "cause"),
    [
        ("train job.yaml data.train.v=${ROWS}", "ROWS=lost.npy", "No such file"),
        ("train job.yaml data.train.v=${ROWS}", "ROWS=test.npy", "differs"),
        ("score done --data v=${ROWS} -o out.npy", "ROWS=test.npy", "differs"),
        ("train job.yaml", "HARMONIUM_ISA=mmx", "mmx"),
    ],
)
def test_a_fault_on_the_last_rank_alone(bad, command, setting, cause):
    on_the_last = f'if [ "$OMPI_COMM_WORLD_RANK" = 2 ]; then export {setting}; fi; exec "$@"'
    launch = [*MPIRUN, "-n", 3, "sh", "-c", on_the_last, "sh", PROGRAM, *command.split()]
    message = bad.refusal_of(launch, env={"ROWS": "train.npy"})
    assert "rank 2" in message
    assert cause in message
