"""Why jobs failed, passed through the output folder since they may run on other machines."""

import hashlib
import shutil
import sys
from pathlib import Path

from trigamma.layout import CAUSES
from trigamma.steps import progress


def leave(root: Path, cause: str) -> None:
    """Jobs that fail for one cause leave it once. A full disk leaves it to the terminal at once."""
    try:
        (root / CAUSES).mkdir(parents=True, exist_ok=True)
        name = hashlib.sha256(cause.encode()).hexdigest()
        (root / CAUSES / name).write_text(cause, encoding="utf-8")
    except OSError:
        progress.say(cause)


def show(root: Path) -> None:
    """Print what the failed jobs left."""
    for file in sorted((root / CAUSES).glob("*")):
        if cause := file.read_text(encoding="utf-8"):
            print(f"\nError: {cause}", file=sys.stderr)


def forget(root: Path) -> None:
    """Remove what an earlier run left."""
    shutil.rmtree(root / CAUSES, ignore_errors=True)
