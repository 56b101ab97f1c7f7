"""Why a run failed. Jobs say so through the output folder, as they may run on other machines."""

import hashlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trigamma.errors import InputError
from trigamma.layout import CAUSES
from trigamma.steps import progress


@contextmanager
def stopping_on_bad_input() -> Iterator[None]:
    """Exit with status 2 and the cause alone, in place of a traceback."""
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def leave(root: str, cause: str) -> None:
    """Jobs that fail for one cause leave it once. A full disk leaves it to the terminal at once."""
    try:
        file = Path(root, CAUSES, hashlib.sha256(cause.encode()).hexdigest())
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(cause, encoding="utf-8")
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
