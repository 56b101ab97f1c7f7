"""The shipped profiles, on a one-node Slurm of this test's own and on a stand-in for qsub."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

# The executor's inner `srun` forgets SLURM_CONF, so the config has to be where Slurm looks.
SLURM_CONF = Path("/etc/slurm/slurm.conf")
SETTINGS = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=43200
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=12000
PartitionName=debug Nodes={host} Default=YES State=UP
"""


def run_with(*options):
    def run(user):
        # Snakemake ignores SIGTERM while it waits for a scheduler, and this timeout kills.
        command = [sys.executable, "-m", "trigamma", "run", user.config, *options]
        subprocess.run(command, cwd=user.folder, check=True, timeout=1200)

    return run


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def slurm(tmp_path):
    if os.getuid() or not shutil.which("slurmctld") or os.path.lexists(SLURM_CONF):
        pytest.skip("needs root, Slurm's programs, and a machine with no Slurm config")
    (key := tmp_path / "munge.key").write_bytes(os.urandom(128))
    key.chmod(0o600)
    host = socket.gethostname().partition(".")[0]
    (tmp_path / "slurm.conf").write_text(SETTINGS.format(host=host, folder=tmp_path))
    with ExitStack() as stack:

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command))
            stack.callback(daemon.terminate)

        SLURM_CONF.symlink_to(tmp_path / "slurm.conf")
        stack.callback(SLURM_CONF.unlink)
        files = (f"--{kind}-file={tmp_path}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={tmp_path}/munge.socket", *files)
        wait_for((tmp_path / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in subprocess.getoutput("sinfo --noheader --format %t"))
        yield


@pytest.mark.usefixtures("slurm")
def test_slurm_gives_the_local_scores(same_as_local):
    assert same_as_local(run_with("--profile", "slurm"))
    jobs = subprocess.getoutput("squeue --noheader --states all --format %T").split()
    assert len(jobs) >= 12
    assert set(jobs) <= {"COMPLETED", "COMPLETING"}


def test_a_generic_cluster_gives_the_local_scores(same_as_local, tmp_path, monkeypatch):
    qsub = tmp_path / "qsub"
    qsub.write_text(
        f'#!/bin/bash\necho "$@" >> {tmp_path}/asked\nbash "${{@: -1}}" &> /dev/null &\necho $!\n'
    )
    qsub.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert same_as_local(run_with("--profile", "cluster"))
    assert "-N craft_shard -l select=1:ncpus=1:mem=" in (tmp_path / "asked").read_text()
