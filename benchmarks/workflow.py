"""`trigamma run` as a process of its own, and what its jobs cost."""

import json
import subprocess
import sys
import time
from pathlib import Path

from trigamma.tables import read_record

ATTACKS_ONLY = {
    "poisoning": False,
    "backdoor": False,
    "coverage": False,
    "report": {"languages": ["en"], "formats": ["html"]},
}


def command(folder: Path, config: dict, *options: str) -> list[str]:
    """The command that evaluates a config into `folder / "out"`."""
    (folder / "my.yaml").write_text(json.dumps(config | {"output": "out"}))
    return [sys.executable, "-m", "trigamma", "run", str(folder / "my.yaml"), *options]


def wall_time(arguments: list[str], folder: Path) -> float:
    """The seconds that a process takes."""
    began = time.perf_counter()
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began


def processor_seconds(table: Path) -> float:
    """Of the job that wrote a table, from the call of its step to its last row."""
    return read_record(table)["cpu_seconds"]
