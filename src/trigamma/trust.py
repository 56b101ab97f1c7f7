"""Which configs this user has run. Auditing one of those runs no code that they have not chosen.

An output folder names the code of its model, and whoever made the folder made its digests too,
so nothing in it can vouch for that code. A note outside it can.
"""

import os
from contextlib import suppress
from pathlib import Path

from trigamma.digests import digest_json


def remember(config: object) -> None:
    """Where the note cannot be kept, `verify` asks for `--trust` instead."""
    with suppress(OSError, RuntimeError):
        _note(config).parent.mkdir(parents=True, exist_ok=True)
        _note(config).touch()


def has_run(config: object) -> bool:
    """Whether this account has scored the same settings, with the same absolute paths."""
    with suppress(OSError, RuntimeError):
        return _note(config).exists()
    return False


def _note(config: object) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "trigamma", "ran", digest_json(config))
