"""Libraries that only some models need."""

from importlib import import_module
from typing import Any

from trigamma.errors import InputError


def require(module: str, extra: str) -> Any:
    """Import a library, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this model needs {error.name}: run `pip install 'trigamma[{extra}]'`"
        ) from error
