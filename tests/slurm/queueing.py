"""Submitting to the tests' cluster, and watching and disturbing what runs there."""

import contextlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from support import PROGRAM, SMALL_JOB, Workspace

PATIENCE = 200  # seconds for any one thing to happen

# With the brake on, 1,500 updates and 1,500 pauses of AIS each last five minutes. Without it they take seconds.
UPDATES, AIS = 1500, ["--method", "ais", "--chains", "16", "--steps", "36600"]
JOB = SMALL_JOB.replace("updates: 20", f"updates: {UPDATES}") + "monitor: {every: 5}\nslurm: {nodes: 2}\n"
SHORT = "stages.0.updates=20"
NO_REQUEUE = "--no-requeue"

SETTINGS = {
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    "HARMONIUM_CONFIG": "",
    "LD_PRELOAD": os.environ.get("HARMONIUM_PACE", ""),
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_odls_base_sigkill_timeout": "1",  # Open MPI's default
    "OMPI_MCA_oob_tcp_if_include": "eth0",
    "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
    "TMPDIR": "/dev/shm",
}


class Queued(NamedTuple):
    state: str
    restarts: int
    name: str


def options(*words):
    return f"slurm.options={list(words)}"


class ClusterWorkspace(Workspace):
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        super().__init__(folder)
        self.add_small_job()
        (self / "job.yaml").write_text(JOB)

    def execute(self, command, status=0, env=None):
        own = {"BRAKE_FILE": str(self / "brake"), "XDG_CONFIG_HOME": str(self.folder)}
        return super().execute(command, status, {**SETTINGS, **own, **(env or {})})

    def brake(self):
        """Holds this folder's runs of two or more ranks to five updates a second."""
        (self / "brake").touch()

    def jam(self):
        """Makes them hang, whatever signals they get."""
        (self / "brake").write_text("jammed")
        time.sleep(2)  # for the update under way

    def release(self):
        (self / "brake").unlink(missing_ok=True)

    def submit(self, *arguments, env=None):
        return re.match(r"submitted job (\d+)", self.run("submit", *arguments, env=env).stdout)[1]

    def start(self, *overrides, env=None):
        """Submits job.yaml with the brake on, and returns its id once it trains."""
        self.brake()
        job = self.submit("job.yaml", *overrides, env=env)
        self.wait_for_training()
        return job

    def sbatch(self, *arguments, env=None):
        return self.execute(["sbatch", "--parsable", *arguments], env=env).stdout.strip()

    def queue(self):
        """Every job that was submitted from this folder, by id."""
        fields = "JobArrayID:\t,State:\t,RestartCnt:\t,Name:\t,WorkDir:"
        lines = self.execute(["squeue", "--noheader", "--array", "--states=all", "--Format", fields]).stdout
        rows = [line.split("\t") for line in lines.splitlines()]
        return {row[0]: Queued(row[1], int(row[2]), row[3]) for row in rows if row[-1] == str(self.folder)}

    def status(self, run="run"):
        (only,) = self.result("status", run)
        return only

    def log(self, job="*"):
        return "".join(path.read_text() for path in sorted(self.folder.rglob("*")) if is_log(path, job))

    def wait(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, f"waited in vain for {what}; the queue holds {self.queue()}"
            time.sleep(0.5)
        return found

    def wait_for_log(self, text, times=1, job="*"):
        self.wait(lambda: self.log(job).count(text) >= times, f"{times} of '{text}' in the log")

    def wait_for_training(self, attempt=1, run="run"):
        """Waits until that attempt has made some updates."""
        self.wait(lambda: len(re.findall(rf"{re.escape(run)}: \d+ parameters", self.log())) >= attempt, "a start")
        before = len(self.metrics(run))
        self.wait(lambda: len(self.metrics(run)) > before, "updates")

    def wait_for_checkpoint(self):
        self.wait(lambda: list((self / "run/checkpoints").glob("update-*.h5")), "a checkpoint")

    def wait_until_seen_as_killed(self):
        """The lock of a run on another node counts as held until its lease is over."""
        self.wait(lambda: self.status()["state"] != "training", "the lock to lapse")
        assert self.status()["state"] == "killed"

    def wait_for_end(self):
        """Waits until none of this folder's jobs is running or will run, and returns them."""

        def ended():
            jobs = self.queue()
            return not {job.state for job in jobs.values()} & {"PENDING", "RUNNING", "COMPLETING"} and jobs

        jobs = self.wait(ended, "the jobs' end")
        assert not re.search(r"ERROR: \w+Sanitizer|runtime error:", self.log())
        return jobs

    def ending(self):
        """The final state and the number of requeues of each job, oldest first."""
        jobs = self.wait_for_end()
        return [jobs[job][:2] for job in sorted(jobs, key=lambda job: [int(part) for part in job.split("_")])]

    def process(self, mark):
        """This folder's one `harmonium` with that argument or variable. /proc shows nothing but the cluster."""
        marks, found = {f"BRAKE_FILE={self / 'brake'}".encode(), mark.encode()}, []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (entry / "cmdline").read_bytes() + (entry / "environ").read_bytes()
                if (entry / "exe").samefile(PROGRAM) and marks <= set(words.split(b"\0")):
                    found.append(int(entry.name))
        (only,) = found
        return only

    def signal_rank(self, rank, number):
        os.kill(self.process(f"PMIX_RANK={rank}"), number)

    def assert_as_if_local(self, *overrides, run="run"):
        """The run must have the model and the metrics of one unbroken process."""
        local = f"local-{len(list(self.folder.glob('local-*')))}"
        self.run("train", "job.yaml", *overrides, f"output={local}")
        assert self.bits(run) == self.bits(local)
        assert self.measurements(run) == self.measurements(local)
        assert self.status(run)["state"] == "finished"


def is_log(path, job):
    """`submit` writes JOB.log, and plain sbatch slurm-JOB.out."""
    return path.match(f"{job}.log") or path.match(f"slurm-{job}.out")
