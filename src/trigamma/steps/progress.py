"""An occasional line on the terminal from a long job. Jobs run side by side, so it is no bar."""

import time
from datetime import timedelta
from typing import TextIO

INTERVAL = 20

_terminal: tuple[TextIO, str] | None = None


def report_to(stream: TextIO, title: str) -> None:
    """Where this process's progress goes, and under what name."""
    global _terminal
    _terminal = stream, title


def say(line: str) -> None:
    """Write to the terminal, past the job's log."""
    if _terminal:
        print(f"  {_terminal[1]}: {line}", file=_terminal[0], flush=True)


class Progress:
    """Call it with the amount of work done since the last call."""

    def __init__(self, total: int | None, unit: str) -> None:
        self._total, self._unit, self._done = total, unit, 0
        self._began = self._shown = time.monotonic()

    def __call__(self, amount: int) -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._shown < INTERVAL or not self._done:
            return
        self._shown = now
        line = f"{self._done:,} {self._unit}"
        if self._total:
            left = (now - self._began) * max(0, self._total / self._done - 1)
            line = f"{self._done:,} of {self._total:,} {self._unit}, {timedelta(0, int(left))} left"
        say(line)
