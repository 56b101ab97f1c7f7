"""Killed jobs, a full disk, and two runs at once."""

import errno
import hashlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pyarrow.parquet as pq
import pytest

from tests import workspaces
from tests.forking import Command
from tests.workspaces import without_timings
from trigamma import tables

# The model stops for good in the job whose log is named in the file `pause`.
PAUSING = """
import os, pathlib, time

here = pathlib.Path(__file__).parent


def pause(*_):
    try:
        named = (here / "pause").read_text()
    except FileNotFoundError:
        return
    if named in os.readlink("/proc/self/fd/1"):
        (here / "pid").write_text(str(os.getpid()))
        (here / "pause").unlink()
        time.sleep(600)


def pausing():
    pause()
    return net()
"""
SECTIONS = {
    "model": workspaces.BASE["model"] | {"architecture": "net.py:pausing"},
    "adversarial": {"attacks": {"pgd": {"method": "pgd"}}, "curve": False, "shards": 2},
    "poisoning": {
        "attacks": {"flip": {"method": "label_flip", "modes": ["retrain"]}},
        "repeats": 1,
    },
    "backdoor": {"probe": False, "scan": False, "implant": {"patch": {"method": "badnets"}}},
    "coverage": {"seeds": 8},
}
KINDS = [
    "model/card",
    "model/preflight",
    "model/predictions",
    "adversarial/shards/pgd/1",
    "controls/retrain/clean-0/training",
    "poisoning/flip/retrain/0/predictions",
    "backdoor/patch/triggered",
    "coverage/mutants",
]
linux = pytest.mark.skipif(sys.platform != "linux", reason="the model finds its job in /proc")


def prepare(user):
    (user.folder / "net.py").write_text(workspaces.NETWORK + PAUSING)
    return user.configure(**SECTIONS)


@pytest.fixture(scope="module")
def undisturbed(new_workspace):
    user = prepare(new_workspace())
    user.trigamma("run", user.config, "--cores", "1")
    return without_timings((user.output / "summary.json").read_text("utf-8"))


def paused(user, has_ended):
    """The process of the job that the file `pause` named, once it has paused."""
    while (user.folder / "pause").exists():
        assert not has_ended()
        time.sleep(0.05)
    return psutil.Process(int((user.folder / "pid").read_text()))


def run_until(user, kind):
    """The run, and the process of its job of that kind, which is now paused."""
    (user.folder / "pause").write_text(f"logs/{kind}.log")
    run = Command("trigamma", ["run", user.config, "--cores", "2"], user.folder)
    return run, paused(user, lambda: not run.process.is_alive())


def digests(folder):
    files = [file for file in folder.iterdir() if file.is_file()]
    return {file: hashlib.sha256(file.read_bytes()).digest() for file in files}


@linux
def test_the_same_command_finishes_after_a_kill_in_each_kind_of_job(workspace, undisturbed):
    user = prepare(workspace)
    (user.output / "report").mkdir(parents=True)
    (user.output / "report/notes.txt").write_text("The user's own.")
    inputs = digests(user.folder)
    for turn, kind in enumerate(KINDS):
        (user.output / f"{kind}.parquet").unlink(missing_ok=True)
        run, job = run_until(user, kind)
        if turn % 2:
            # As the kernel does to a job that has run out of memory.
            job.send_signal(signal.SIGKILL)
        else:
            run.process.kill()
        done = run.wait()
        assert done.returncode != 0
        assert ("was killed or crashed" in done.stderr) == turn % 2
        assert not (user.output / f"{kind}.parquet").exists()
        assert not (user.output / "summary.json").exists()
        for file in user.output.rglob("*.parquet"):
            assert tables.read_record(file)["format"] == 1

    user.trigamma("run", user.config)
    assert without_timings((user.output / "summary.json").read_text("utf-8")) == undisturbed
    assert digests(user.folder).items() >= inputs.items()
    assert (user.output / "report/notes.txt").exists()


@linux
def test_a_second_run_is_refused_and_finished_shards_survive(workspace):
    user = prepare(workspace)
    user.configure(**SECTIONS | {"poisoning": False, "backdoor": False, "coverage": False})
    run, job = run_until(user, "adversarial/shards/pgd/1")
    second = user.trigamma("run", user.config, check=False)
    assert second.returncode == 2
    assert f"another run (process {run.process.pid} " in second.stderr

    job.kill()
    run.wait()
    first = user.output / "adversarial/shards/pgd/0.parquet"
    made = first.stat().st_mtime_ns
    user.trigamma("run", user.config)
    assert first.stat().st_mtime_ns == made


@linux
def test_killing_a_run_ends_its_launcher_and_its_jobs(workspace):
    user = prepare(workspace)
    (user.folder / "pause").write_text("logs/model/card.log")
    command = [sys.executable, "-m", "trigamma", "run", user.config]
    run = subprocess.Popen(command, cwd=user.folder, stderr=subprocess.PIPE)
    job = paused(user, run.poll)
    assert "trigamma.execution.launcher" in job.parent().cmdline()
    run.kill()
    # The launcher and the job hold the pipe open for as long as they live.
    run.communicate(timeout=300)
    assert not (user.output / "model/card.parquet").exists()


def test_a_file_of_the_users_is_not_replaced(workspace):
    workspace.output.mkdir()
    (workspace.output / "summary.json").write_text("The user's own.")
    done = workspace.configure().trigamma("run", workspace.config, check=False)
    assert "summary.json, which is yours" in done.stderr
    assert (workspace.output / "summary.json").read_text() == "The user's own."


def test_a_signed_report_is_kept(workspace):
    workspace.run()
    for name in ("report.en.html", "report.zh.pdf"):
        (workspace.output / "report" / name).write_text("Signed.")
    workspace.run(report={"languages": ["en"], "formats": ["html"], "number": "2"})
    signed = [f.name for f in workspace.output.glob("report/*") if f.read_bytes() == b"Signed."]
    assert sorted(name[:16] for name in signed) == ["report.en.edited", "report.zh.pdf"]


def test_a_full_disk_leaves_no_table(tmp_path, monkeypatch):
    write = pq.ParquetWriter.write_table
    room = iter([True, False])

    def limited(self, *arguments):
        if not next(room):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(self, *arguments)

    monkeypatch.setattr(pq.ParquetWriter, "write_table", limited)
    with pytest.raises(OSError, match="No space"):
        tables.write_parts([tables.Table.of({"a": [1]})] * 2, tmp_path / "t.parquet", dict)
    assert list(tmp_path.iterdir()) == []


def test_a_job_that_cannot_write_fails_and_the_next_run_finishes(workspace):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n"
    guarded = f"import os\nif os.path.exists('full'):\n    exec({limit!r})\n"
    (workspace.folder / "net.py").write_text(guarded + workspaces.NETWORK)
    expected = workspace.run(adversarial={"attacks": {"pgd": {"method": "pgd"}}, "curve": False})
    (workspace.output / "adversarial/pgd.parquet").unlink()
    (workspace.folder / "full").touch()
    failed = workspace.trigamma("run", workspace.config, check=False)
    assert "craft_pairs pgd failed with OSError" in failed.stderr
    assert list(workspace.output.glob("adversarial/*")) == []
    assert not (workspace.output / "summary.json").exists()

    (workspace.folder / "full").unlink()
    workspace.trigamma("run", workspace.config)
    assert workspace.summary()["adversarial"]["gamma1"] == expected["adversarial"]["gamma1"]
