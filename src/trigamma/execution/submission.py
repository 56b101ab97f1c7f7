"""From a Snakemake job to the process that does its work. It imports next to nothing."""

import json
import os
import socket
from typing import Any, NoReturn

ADDRESS = "TRIGAMMA_LAUNCHER"


def submit(job: dict[str, Any]) -> NoReturn:
    """Hand the job to the launcher if the run started one, or else do it here."""
    if ADDRESS in os.environ:
        status = _delegate(job)
    else:
        from trigamma.execution.runner import run_job

        status = run_job(job)
    # Everything is written, and taking torch apart would cost a further half second.
    os._exit(status)


def _delegate(job: dict[str, Any]) -> int:
    with socket.socket(socket.AF_UNIX) as launcher:
        launcher.connect(os.environ[ADDRESS])
        launcher.sendall(f"{json.dumps(job)}\n".encode())
        if answer := launcher.recv(1):
            return answer[0]
    from trigamma.execution import causes

    causes.leave(
        job["folder"],
        f"{job['title']} was killed or crashed, which often means that memory ran out. Run again, "
        f"with fewer --cores if so. Its log is {job['log']}",
    )
    return 1
