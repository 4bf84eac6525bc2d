"""Running the command under an injected fault, and comparing what it leaves with an unbroken run."""

import contextlib
import functools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support import MPIRUN, PATIENCE, PROGRAM, SANITISED, Workspace, binary_rows, datasets, environment

HERE = Path(__file__).resolve().parent
INJECT = Path(os.environ.get("HARMONIUM_INJECT", PROGRAM.parents[1] / "tests/faults/inject.so")).resolve()
FAILED = 1
TRAIN = ("train", "job.yaml")

# A checkpoint is due after every update, and AIS saves at every pause, so the system calls are the same each time.
JOB = """\
output: run
model:
  pathways:
    v:
      layers: [{name: h, size: 6}]
data:
  train: {v: "${DATA}/train.npy"}
stages:
  - {updates: 4, batch: 10, sampler: {chains: 7}, optimizer: {method: adam, momentum: 0.9}}
  - {updates: 3, batch: 9, optimizer: {momentum: 0.5}}
evaluate: [{method: ais, chains: 9, steps: 60}]
checkpoint: {every: 1e-9s, keep: 2, archive: 3}
monitor: {every: 1, rows: 20}
"""
NOTES = re.compile(
    r"harmonium: (resuming |passing over |set aside |starting the evaluation again|wrote |.* parameters, \d+ updates;"
    r"|.* is already finished|.* has not finished|.*; waiting up to |.*%  \d+:\d\d:\d\d |each sample takes |warning: )"
)


def scaled(count, sanitised):
    """The sanitisers make each command many times slower, so they get fewer cases."""
    return sanitised if SANITISED else count


def spread(items, count):
    """At most this many, evenly from the first to the last."""
    return [items[i] for i in sorted({round(at) for at in np.linspace(0, len(items) - 1, count)})]


def for_each(function, cases, at_once=2):
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(function, cases))


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.001)


def state_of(pid):
    """The kernel's letter: T for a stopped process, and Z for one that has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


class Call(NamedTuple):
    number: int  # from 1
    kind: str
    path: str
    struck: bool


class Command:
    """The command, started in the background. `fault` sets the variables of inject.c: `at=3` is FAULT_AT."""

    def __init__(self, trial, arguments, ranks=1, env=None, **fault):
        self.ranks, self.notes = ranks, Path(tempfile.mkdtemp(dir=trial.folder.parent))
        self.label = f"{' '.join(map(str, arguments))} in {trial.folder} on {ranks} rank(s) with {fault}"
        fault |= {"folder": trial.folder.resolve(), "log": self.notes / "calls"}
        fault["signals"] = " ".join(str(int(each)) for each in fault.get("signals", []))
        settings = {"LD_PRELOAD": INJECT, **(env or {})} | {f"FAULT_{key.upper()}": fault[key] for key in fault}
        settings["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        launcher = [*MPIRUN, "-n", ranks, HERE / "rank.sh", self.notes] if ranks > 1 else []
        words = [*launcher, "env", *(f"{name}={value}" for name, value in settings.items()), PROGRAM, *arguments]
        with (self.notes / "out").open("w") as out, (self.notes / "err").open("w") as err:
            self.process = subprocess.Popen(
                [str(word) for word in words],
                cwd=trial.folder,
                env=environment({"TMPDIR": str(self.notes), "DATA": str(trial.data)}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    def __str__(self):
        return f"{self.label}, struck at {self.struck()}:\n{self.note('err')}"

    def note(self, name):
        path = self.notes / name
        return path.read_text(errors="replace") if path.exists() else ""

    def pid(self, rank=0):
        return self.process.pid if self.ranks == 1 else int(self.note(f"{rank}.pid") or 0)

    def is_running(self):
        return self.process.poll() is None

    def wait_until(self, condition, what):
        wait_until(lambda: condition() or not self.is_running(), what)
        assert condition(), f"ended before {what}: {self}"

    def wait_until_frozen(self):
        self.wait_until(lambda: self.struck() and state_of(self.pid()) == "T", "it is frozen")

    def kill(self, rank=0):
        if self.is_running() and self.pid(rank):
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid(rank), signal.SIGKILL)

    def wait(self):
        """Each rank's exit status, as a shell gives it; None for a rank that mpirun ended."""
        wait_until(lambda: not self.is_running(), f"the end of {self.label}")
        assert not re.search(r"ERROR: \w+Sanitizer|runtime error:|cannot be preloaded", self.note("err")), str(self)
        if self.ranks == 1:
            return [self.process.returncode if self.process.returncode >= 0 else 128 - self.process.returncode]
        wait_until(lambda: all(state_of(self.pid(rank)) == "Z" for rank in range(self.ranks)), "all ranks end")
        return [int(text) if (text := self.note(f"{rank}.status")) else None for rank in range(self.ranks)]

    def ends(self, status):
        """Checks that every rank exits with this status, and that a failure is told once. Returns the message."""
        assert self.wait() == [status] * self.ranks, str(self)
        said = [line for line in self.note("err").splitlines() if not NOTES.match(line)]
        assert len(said) == (status != 0), str(self)
        assert all(line.startswith("harmonium: ") for line in said), str(self)
        return "".join(said)

    def calls(self):
        lines = enumerate(self.note("calls").split("\n")[:-1], 1)
        return [Call(number, *line.lstrip("!").split(" ", 1), line[0] == "!") for number, line in lines]

    def struck(self):
        return next((call for call in self.calls() if call.struck), None)

    def results(self):
        return [json.loads(line) for line in self.note("out").splitlines()]


class Trial(Workspace):
    """A working folder with the job, whose data is elsewhere so that all trials save the same job."""

    def __init__(self, folder, data):
        super().__init__(folder)
        self.data, self.commands = data, []

    def start(self, *arguments, **options):
        self.commands.append(Command(self, arguments, **options))
        return self.commands[-1]

    def finish(self, *arguments, status=0, **options):
        command = self.start(*arguments, **options)
        command.ends(status)
        return command

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if path.is_file()}

    def drafts(self):
        return {name for name in self.files() if name.endswith(".part")}

    def saved(self, name):
        """All in an HDF5 file that depends neither on the clock nor on how the run was asked for."""
        return saved_values(self / name)

    def state(self):
        return json.loads((self / "run/state.json").read_text())

    def evaluations(self):
        return {path.name: json.loads(path.read_text()) for path in (self / "run/evaluations").glob("*.json")}

    def assert_saved_files_match(self, whole):
        """Whatever has been given its final name is whole, and is what an unbroken run saves."""
        for name in self.files():
            if re.fullmatch(r"run/(model|(checkpoints|archive)/update-\d+)\.h5", name):
                assert whole.has_saved(name, self / name), f"{name} differs after {self.commands[-1]}"

    def assert_ends_as(self, whole, *overrides, ranks=1):
        """Runs the job to its end, which must be that of an unbroken run."""
        before = "".join(f"after {command}" for command in self.commands[-1:])
        command = self.finish(*TRAIN, *overrides, ranks=ranks)
        self.assert_is(whole, f"{before}\nand {command}")
        return command

    def assert_is(self, whole, story=""):
        assert whole.has_saved("run/model.h5", self / "run/model.h5"), story
        assert (self / "run/metrics.jsonl").read_text().endswith("\n"), story
        assert self.measurements() == whole.measurements(), story
        assert self.evaluations() == whole.evaluations(), story
        assert self.state() == whole.state(), story
        assert sorted(os.listdir(self / "run/archive")) == sorted(os.listdir(whole / "run/archive")), story
        assert self.drafts() == set(), story


class Whole(Trial):
    """An unbroken run, with all of its checkpoints."""

    def __init__(self, folder, data, overrides):
        super().__init__(folder, data)
        self.trace = self.finish(*TRAIN, *overrides).calls()
        self.finish(*TRAIN, *overrides, "output=all", "checkpoint.keep=1000")
        for name in set(os.listdir(self / "all/checkpoints")) - set(os.listdir(self / "run/checkpoints")):
            shutil.copy(self / "all/checkpoints" / name, self / "run/checkpoints")
        self.saved = functools.cache(self.saved)

    def has_saved(self, name, path):
        return path.read_bytes() == (self / name).read_bytes() or saved_values(path) == self.saved(name)


def saved_values(path):
    varying = {"job", "state/seconds", "state/metrics_bytes"}
    return {name: values.tobytes() for name, values in datasets(path).items() if name not in varying}


class Bench:
    """Makes trials of one job."""

    def __init__(self, folder):
        self.folder = folder
        np.save(folder / "train.npy", binary_rows(53, 16))
        self.whole = functools.cache(self.whole)

    def new_folder(self):
        folder = Path(tempfile.mkdtemp(dir=self.folder)) / "work"
        folder.mkdir()
        (folder / "job.yaml").write_text(JOB)
        return folder

    def whole(self, *overrides):
        return Whole(self.new_folder(), self.folder, overrides)

    @contextlib.contextmanager
    def trial(self, like=None):
        """A new working folder, or a copy of one. It is kept only if the block fails."""
        trial = Trial(self.new_folder(), self.folder)
        if like:
            shutil.copytree(like.folder, trial.folder, dirs_exist_ok=True)
        try:
            yield trial
        finally:
            for command in trial.commands:
                for rank in range(command.ranks):
                    command.kill(rank)
                command.process.wait(PATIENCE)
        shutil.rmtree(trial.folder.parent)


def checkpoint(update):
    return f"run/checkpoints/update-{update:015}.h5"
