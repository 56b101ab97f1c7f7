"""A process that imports the libraries once, and forks a copy of itself for each local job.

Importing torch takes longer than most jobs on a small model. The launcher computes nothing, so
it has no thread pool or CUDA context for a fork to break. It listens in a folder that only its
user can open, and takes its jobs with it when the run that started it ends.
"""

import atexit
import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from trigamma.execution.submission import ADDRESS


def start(modules: Iterable[str]) -> None:
    """Serve this process's jobs for as long as it lives."""
    # As Snakemake would for a job of one thread. A job asks torch for more by itself.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    with listen() as listener:
        launcher = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno()), *modules],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | threads,
            process_group=0,
        )
    # Only the processes that are waited for count in what `time` says of the run.
    atexit.register(launcher.communicate)


def listen() -> socket.socket:
    """A socket to which this process's jobs will be submitted."""
    # A socket's path is limited to about 100 bytes, which a batch system's TMPDIR can exceed.
    os.environ[ADDRESS] = f"{tempfile.mkdtemp(prefix='trigamma-', dir='/tmp')}/jobs"
    return socket.create_server(
        os.environ[ADDRESS], family=socket.AF_UNIX, backlog=socket.SOMAXCONN
    )


def serve(listener: socket.socket, modules: Iterable[str]) -> NoReturn:
    """Fork for each job until the standard input closes, and then end the process group."""
    gc.disable()
    # pyarrow imports pandas for its first array, if it is installed.
    for module in ["trigamma.execution.runner", "pandas", *modules]:
        # The job that needs a broken library reports it.
        with suppress(Exception):
            import_module(module)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                _work(connection)
    shutil.rmtree(Path(listener.getsockname()).parent)
    os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _work(connection: socket.socket) -> NoReturn:
    from trigamma.execution.runner import run_job

    def stop_with_submitter() -> None:
        connection.recv(1)
        os._exit(1)

    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        job = json.loads(connection.makefile().readline())
        threading.Thread(target=stop_with_submitter, daemon=True).start()
        connection.sendall(bytes([run_job(job)]))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
