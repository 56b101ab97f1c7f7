"""`torch`, imported on first use.

A method's settings and code share a file. Planning reads the settings many times a run, and
must not pay seconds for torch each time, so those files say `from trigamma.lazy import torch`.
`importlib.util.LazyLoader` would not do: SciPy wakes whatever it finds in `sys.modules`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["torch"]

if TYPE_CHECKING:
    import torch
else:

    class _Deferred:
        def __getattr__(self, name: str) -> object:
            value = getattr(import_module("torch"), name)
            setattr(self, name, value)
            return value

    torch = _Deferred()
