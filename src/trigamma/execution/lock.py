"""One run at a time in an output folder.

The kernel holds these locks and drops them when their owner dies, so none is ever left stale.
"""

import errno
import fcntl
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from trigamma import layout
from trigamma.errors import InputError


def claim(root: Path) -> TextIO:
    """The folder is this run's until the file is closed. The last run's jobs end first."""
    run = _open(root / layout.RUN_LOCK)
    try:
        _lock(run, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with run:
            run.seek(0)
            raise InputError(
                f"another run ({run.read()}) is writing to {root}; wait for it to finish, or "
                "choose another `output`"
            ) from None
    run.truncate(0)
    print(f"process {os.getpid()} on {socket.gethostname()}", end="", file=run, flush=True)
    with _open(root / layout.JOB_LOCK) as jobs:
        try:
            _lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for the jobs that an interrupted run left running.", file=sys.stderr)
            _lock(jobs, fcntl.LOCK_EX)
    return run


@contextmanager
def working_in(root: Path) -> Iterator[None]:
    """Held by every job."""
    with _open(root / layout.JOB_LOCK) as jobs:
        _lock(jobs, fcntl.LOCK_SH)
        yield


def _open(path: Path) -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+")


def _lock(file: TextIO, how: int) -> None:
    try:
        fcntl.flock(file, how)
    except OSError as error:
        # Lustre may be mounted without locks. Tables' digests still expose a mixed-up folder.
        if error.errno != errno.ENOSYS:
            raise
