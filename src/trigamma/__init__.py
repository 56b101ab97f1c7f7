"""Robustness tests of image classifiers to T/SAIAS 001—2024."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trigamma.api import InputError, Result, attack

__all__ = ["InputError", "Result", "attack"]


def __getattr__(name: str) -> object:
    """The API needs torch, which planning and reporting must not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'trigamma' has no attribute '{name}'")
    from trigamma import api

    return getattr(api, name)
