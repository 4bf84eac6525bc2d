"""Running the command, making data for it, and reading what it writes."""

import contextlib
import json
import os
import re
import struct
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

import h5py
import numpy as np
import yaml
from oracle import Rbm

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HARMONIUM_PROGRAM", SOURCE / "build/src/harmonium")).resolve()
SANITISED = b"__asan_init" in PROGRAM.read_bytes()
PATIENCE = 120  # seconds, after which a command counts as hung

BAD_INPUT, STOPPED = 2, 75
INPUT, LAYER = "model.pathways.v.input", "model.pathways.v.layers.0"
WEIGHT, VISIBLE_BIAS, HIDDEN_BIAS = "connections/v-h/weight", "layers/v/bias", "layers/h/bias"

MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--timeout", str(PATIENCE)]
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # or mpirun sleeps after any status but 0
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
}

SMALL_JOB = """\
output: run
model:
  pathways:
    v:
      layers: [{name: h, size: 6}]
data:
  train: {v: train.npy}
  valid: {fraction: 0.2}
  test: {v: test.npy}
stages:
  - {updates: 20, batch: 10}
"""


def environment(extra=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "SLURM_"))}
    # Meson adds the build folder, where an installed program would find the library that it should find by itself.
    folders = inherited.get("LD_LIBRARY_PATH", "").split(":")
    inherited["LD_LIBRARY_PATH"] = ":".join(each for each in folders if Path(each).resolve() != PROGRAM.parent)
    return {**inherited, **SETTINGS, **(extra or {})}


class Workspace:
    """A working folder, and the command run in it. `work / name` is a path there."""

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def execute(self, command, status=0, env=None):
        """Runs any program, and checks its exit status unless that is None."""
        command = [str(word) for word in command]
        # Two mpiruns at once can race to make and remove a session folder that they share.
        with tempfile.TemporaryDirectory() as session:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=environment({"TMPDIR": session, **(env or {})}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE + 10,
                check=False,
            )
        report = f"{' '.join(command)}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}"
        assert status in (None, done.returncode), report
        assert not re.search(r"ERROR: \w+Sanitizer|runtime error:", done.stderr), report
        return done

    def run(self, *arguments, ranks=1, status=0, env=None):
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        return self.execute([*launcher, PROGRAM, *arguments], status, env)

    def results(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def result(self, *arguments, **options):
        (only,) = self.results(*arguments, **options)
        return only

    def array(self, *arguments, **options):
        self.run(*arguments, "-o", "out.npy", **options)
        return np.load(self / "out.npy")

    def refusal_of(self, command, env=None):
        """The one message of a command that must exit with status 2 and leave every file as it was."""
        before = self.contents()
        done = self.execute(command, BAD_INPUT, env)
        said = [line for line in done.stderr.splitlines() if "harmonium:" in line]
        assert len(said) == 1, done.stderr
        assert said[0].startswith("harmonium: "), done.stderr
        assert command[0] == "mpirun" or done.stderr == said[0] + "\n", done.stderr
        assert done.stdout == "", done.stdout
        after = self.contents()
        assert after == before, f"changed: {sorted({name for name, _ in after.items() ^ before.items()})}"
        return said[0]

    def refusal(self, *arguments, ranks=1, env=None):
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        return self.refusal_of([*launcher, PROGRAM, *arguments], env)

    @contextlib.contextmanager
    def endless_training(self, *overrides, stderr=subprocess.DEVNULL, env=None):
        """Trains job.yaml in the background for as long as the block lasts."""
        command = [PROGRAM, "train", "job.yaml", "stages.0.updates=1e8", *overrides]
        with subprocess.Popen(command, cwd=self.folder, env=environment(env), stderr=stderr) as process:
            try:
                yield process
            finally:
                process.kill()

    def wait_for_metrics(self, process, run="run", **least):
        """Waits until a live run has a measurement that reaches the given values, such as update=100."""
        deadline = time.monotonic() + PATIENCE
        while not any(all(last[key] >= least[key] for key in least) for last in self.metrics(run)[-1:]):
            assert process.poll() is None, f"the run ended with status {process.returncode}"
            assert time.monotonic() < deadline, f"the run did not reach {least}"
            time.sleep(0.02)

    def save(self, **arrays):
        for name, values in arrays.items():
            np.save(self / f"{name}.npy", values)

    def write_job(self, size, source=None, **keys):
        """Writes job.yaml, for an RBM with the layers v and h."""
        pathway = {"input": source or {}, "layers": [{"name": "h", "size": size}]}
        job = {"output": "run", "model": {"pathways": {"v": pathway}}, **keys}
        (self / "job.yaml").write_text(yaml.safe_dump(job))

    def add_small_job(self):
        """Of the 103 rows in train.npy, 82 are left to train on."""
        rows = binary_rows(140, 16)
        self.save(train=rows[:103], test=rows[103:])
        (self / "job.yaml").write_text(SMALL_JOB)
        return self

    def import_model(self, rbm, *overrides, run="run"):
        self.save(w=rbm.weight, a=rbm.visible_bias, b=rbm.hidden_bias)
        self.write_job(len(rbm.hidden_bias), {"init": {"bias": "a.npy"}}, stages=[], output=run)
        self.run("train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}", *overrides)

    def parameters(self, run="run"):
        path = self / run
        return datasets(path / "model.h5" if path.is_dir() else path, "model")

    def rbm(self, run="run"):
        found = self.parameters(run)
        return Rbm(*(found[name].astype(float) for name in (WEIGHT, VISIBLE_BIAS, HIDDEN_BIAS)))

    def bits(self, run="run"):
        """The parameters in a form that is equal only where every bit is."""
        found = self.parameters(run)
        assert set(found) == {WEIGHT, VISIBLE_BIAS, HIDDEN_BIAS}, list(found)
        return {name: values.tobytes() for name, values in found.items()}

    def metrics(self, run="run"):
        path = self / run / "metrics.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def measurements(self, run="run"):
        """The metrics that do not depend on the clock."""
        return [{key: line[key] for key in line if key != "seconds"} for line in self.metrics(run)]

    def updates(self, folder):
        """Of the files in a folder of checkpoints or archived models, in the order of their names."""
        return [int(datasets(path, "position")["update"]) for path in sorted((self / folder).glob("*.h5"))]

    def contents(self):
        """Every folder and file, with a mark that changes when a file is written. A lock is not content."""
        return {
            str(path.relative_to(self.folder)): path.is_file() and (path.stat().st_mtime_ns, hash(path.read_bytes()))
            for path in self.folder.rglob("*")
            if path.name != ".lock"
        }


def datasets(path, group="/"):
    found = {}
    with h5py.File(path, "r") as file:
        file[group].visititems(lambda name, item: found.update({name: item[()]} if hasattr(item, "dtype") else {}))
    return found


def binary_rows(rows, columns, seed=0):
    """Noisy copies of four patterns, so that the columns depend on each other."""
    random = np.random.default_rng(seed)
    patterns = random.random((4, columns)) < 0.4
    return (patterns[random.integers(4, size=rows)] ^ (random.random((rows, columns)) < 0.05)).astype(np.uint8)


def grey_rows(rows, columns, seed=0):
    """Bytes from 0 to 255."""
    noise = np.random.default_rng(seed).integers(100, size=(rows, columns))
    return np.where(binary_rows(rows, columns, seed), 255 - noise, noise // 2).astype(np.uint8)


def idx_bytes(values):
    """An IDX file of unsigned bytes."""
    return struct.pack(f">2xBB{values.ndim}I", 0x08, values.ndim, *values.shape) + values.astype(np.uint8).tobytes()


def read_grey_png(path):
    data, chunks, at = path.read_bytes(), {}, 8
    assert data[:at] == b"\x89PNG\r\n\x1a\n"
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height, depth, colour, _, _, interlaced = struct.unpack(">II5B", chunks[b"IHDR"])
    assert (depth, colour, interlaced) == (8, 0, 0)
    lines, above = [], [0] * (width + 1)
    for method, *values in np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1).tolist():
        line = [0]
        for value, corner, up in zip(values, above[:-1], above[1:], strict=True):
            left = line[-1]
            _, _, paeth = min((abs(left + up - corner - near), i, near) for i, near in enumerate((left, up, corner)))
            line.append((value + (0, left, up, (left + up) // 2, paeth)[method]) % 256)
        lines.append(line[1:])
        above = line
    return np.array(lines)
