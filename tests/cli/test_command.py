"""Help, `check`, and what the command shows while it runs."""

import os
import pty
import re
import select

import pytest
from support import MPIRUN, PATIENCE, PROGRAM, SOURCE

# Each is shown to have an effect in test_queries.py or test_run_folder.py. A new option needs such a test too.
ROWS = {"--data", "--preprocessed", "--split", "--at"}
TASK = {"--given", "--target", "--metric", "--top", "--layer", "--labels"}
OPTIONS = {
    "train": {"--stop-after", "--json"},
    "resume": {"--stop-after", "--json"},
    "evaluate": ROWS | TASK | {"--method", "--chains", "--steps", "--seed", "--json"},
    "infer": ROWS | {"--layer", "--top", "--output"},
    "score": ROWS | {"--output"},
    "sample": ROWS | {"--count", "--sweeps", "--temperatures", "--means", "--layer", "--seed", "--output"},
    "recall": ROWS | {"--output"},
    "mutants": ROWS | {"--layer", "--output"},
    "couplings": ROWS | {"--full", "--layer", "--output"},
    "check": {"--json"},
    "convert": {"--output"},
    "inspect": {"--json"},
    "submit": {"--dry-run", "--evaluate"},
    "status": {"--json"},
    "launch": {"--launcher", "--script"},
}


def test_the_version_is_that_of_the_project(work):
    version = re.search(r"\bversion: '(.+?)'", (SOURCE / "meson.build").read_text())[1]
    assert work.run("--version").stdout == f"harmonium {version}\n"


def test_help_lists_the_commands(work):
    done = work.run("--help")
    assert set(re.findall(r"^  (\w+) ", done.stdout, re.MULTILINE)) == set(OPTIONS)
    assert done.stderr == ""
    assert work.run("-h").stdout == work.run("help").stdout == done.stdout


@pytest.mark.parametrize("command", OPTIONS)
def test_help_lists_the_options_of_a_command(work, command):
    text = work.run(command, "--help").stdout
    assert text.startswith(f"Usage: harmonium {command} ")
    assert set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE)) == OPTIONS[command]
    assert work.run("help", command).stdout == text


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_do_not_start_mpi(work, option):
    # As if under a launcher, where starting MPI would fail.
    env = {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_MCA_pml": "none_such"}
    assert work.run(option, env=env).stdout == work.run(option).stdout != ""


def test_mpirun_with_one_rank(trained):
    trained.execute([*MPIRUN, "-n", 1, PROGRAM, "train", "job.yaml", "output=launched"])
    assert trained.bits("launched") == trained.bits()


def test_check_describes_the_job_and_writes_nothing(small):
    before = small.contents()
    result = small.result("check", "job.yaml", "stages.1={updates: 7, sampler: cd}", ranks=2)
    assert [(layer["name"], layer["shape"]) for layer in result["layers"]] == [("v", [16]), ("h", [6])]
    assert result["parameters"] == 16 * 6 + 16 + 6
    assert result["rows"] == {"train": 82, "valid": 21, "test": 37}
    assert [(stage["sampler"], stage["updates"]) for stage in result["stages"]] == [("pcd", 20), ("cd", 7)]
    assert result["ranks"] == 2
    assert result["bytes"] > 4 * result["parameters"]
    assert re.search(r"v-h: dense\n +parameters +118\n", small.run("check", "job.yaml").stdout)
    assert small.contents() == before


def test_results_go_to_standard_output_and_the_rest_to_standard_error(small):
    quiet = small.run("train", "job.yaml")
    assert quiet.stdout == ""
    assert "wrote run/model.h5" in quiet.stderr
    evaluated = small.run("train", "job.yaml", "evaluate=[exact]")
    assert "log Z" in evaluated.stdout
    assert "log Z" not in evaluated.stderr


def test_a_terminal_gets_a_bar_that_is_redrawn_in_place(small):
    screen, terminal = pty.openpty()
    shown = b""
    with open(screen, "rb", buffering=0) as reader, small.endless_training(stderr=terminal):
        os.close(terminal)
        while shown.count(b"\x1b[K") < 2:
            assert select.select([reader], [], [], PATIENCE)[0], shown
            shown += reader.read(4096)
    bar = rb"\rstage 1 of 1 \[[# ]{20}\] +\d+% +\d+:\d\d:\d\d left[^\r\n]*\x1b\[K"
    assert re.search(bar * 2, shown), shown


def test_a_log_gets_no_bar(small):
    with open(small / "log", "wb") as log, small.endless_training("monitor.every=1000", stderr=log) as process:
        small.wait_for_metrics(process, seconds=0.3)  # by when a terminal would have had two
    text = (small / "log").read_bytes()
    assert text.startswith(b"harmonium: ")
    assert b"\r" not in text
    assert b"\x1b" not in text
