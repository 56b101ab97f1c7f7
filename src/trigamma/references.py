"""Code that a config names as `FILE.py:name` or `module:name`."""

import hashlib
import importlib.util
import pkgutil
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from trigamma.errors import InputError


def split(reference: str) -> tuple[str, str]:
    """The file or module, and the name inside it."""
    location, _, name = reference.rpartition(":")
    if not location or not name:
        raise InputError(f"'{reference}' should read FILE.py:name or module:name")
    return location, name


def load(reference: str) -> Any:
    """The object that a reference names."""
    location, name = split(reference)
    try:
        module = (
            _import_file(Path(location))
            if location.endswith(".py")
            else pkgutil.resolve_name(f"{location}:")
        )
    except Exception as error:
        raise InputError(f"importing {location} failed: {type(error).__name__}: {error}") from error
    try:
        return attrgetter(name)(module)
    except AttributeError:
        raise InputError(f"{location} defines nothing called '{name}'") from None


def _import_file(path: Path) -> ModuleType:
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        assert spec.loader
        # As under `python FILE.py`, the file can import its neighbours.
        sys.path.insert(0, str(path.parent))
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
