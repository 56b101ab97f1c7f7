"""Giving each job on a machine a GPU of its own. Snakemake counts GPUs but assigns none."""

import fcntl
import itertools
import os
import tempfile
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TextIO

import torch

_held: list[TextIO] = []
"""Open, and so locked, until the process ends."""


@cache
def claim(device: torch.device) -> torch.device:
    """The device itself, or for plain `cuda` the first visible GPU that is free. It waits."""
    if device.type != "cuda":
        return device
    indices = range(torch.cuda.device_count()) if device.index is None else [device.index]
    names = [str(torch.cuda.get_device_properties(index).uuid) for index in indices]
    chosen = torch.device("cuda", indices[first_free(names)])
    torch.cuda.set_device(chosen)
    return chosen


def first_free(names: Sequence[str]) -> int:
    """The position of a name that no other process of this user holds, and that this now does."""
    folder = Path(tempfile.gettempdir())
    for position, name in itertools.cycle(enumerate(names)):
        file = (folder / f"trigamma-{os.getuid()}-{name}.lock").open("a")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            time.sleep(0.02)
        else:
            _held.append(file)
            return position
    raise ValueError("there is no GPU to choose from")
