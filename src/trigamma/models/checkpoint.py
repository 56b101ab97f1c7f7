"""Read a weights file without running code from it."""

import pickle
import pkgutil
import re
import sys
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch._weights_only_unpickler import _get_allowed_globals, get_globals_in_pkl

from trigamma.errors import InputError

WRAPPERS = ("state_dict", "model_state_dict", "model_state", "model", "net")
LIBRARY_LAYERS = re.compile(r"(torch\.nn|torchvision\.(models|ops)|timm\.(models|layers))\.")
# What training scripts save beside their weights. None of it is imported, called or built.
NOTES = re.compile(
    r"(argparse|numpy|pathlib|datetime|omegaconf|typing|torch\.optim|(pytorch_)?lightning\w*)\."
    r"|types\.SimpleNamespace$|torch\.torch_version\.|builtins\.(dict|list|int|float|str)$"
)
MAPPING_NOTES = re.compile(r"collections\.defaultdict$|.*\.(AttributeDict|EasyDict|CfgNode)$")
CONVERT = (
    "Where you trust the file, load it and save only its weights, with "
    "`torch.save(model.state_dict(), FILE)`"
)

State = Mapping[str, Tensor]


class _Note:
    def __init__(self, *_: object) -> None: ...
    def __setstate__(self, _: object) -> None: ...


class _MappingNote:
    def __new__(cls, *_: object) -> Any:
        return OrderedDict()


def read_checkpoint(path: Path, home: ModuleType | None = None) -> State | nn.Module:
    """A file's weights, or its whole module, whose classes may come from the code in `home`."""
    if path.is_dir():
        raise InputError(
            f"{path} is a folder: name the weights file in it, or give a Hugging Face folder "
            "as `architecture: hf:FOLDER`"
        )
    try:
        with path.open("rb") as file:
            # A safetensors file starts with the length of its JSON header.
            is_safetensors = file.read(9)[8:] == b"{"
        return _unwrap(load_file(path) if is_safetensors else _unpickle(path, home), path)
    except InputError:
        raise
    except Exception as error:
        # torch's own text advises turning its safeguard off.
        cause = "" if isinstance(error, pickle.UnpicklingError) else f" ({error})"
        raise InputError(
            f"{path} is not a safetensors file or a torch checkpoint that can be read safely"
            f"{cause}. Check that it is whole, and not a Git LFS pointer. {CONVERT}"
        ) from error


def _unpickle(path: Path, home: ModuleType | None) -> object:
    names = sorted(_globals(path) - _get_allowed_globals().keys())
    layers = {name: layer for name in names if (layer := _layer(name, home))}
    allowed: dict[str, Any] = dict(layers)
    if not layers:
        allowed |= {name: _Note for name in names if NOTES.match(name)}
        allowed |= {name: _MappingNote for name in names if MAPPING_NOTES.match(name)}
    if foreign := [name for name in names if name not in allowed]:
        raise InputError(
            f"{path} refers to {', '.join(foreign)}, and loading that could run code. Only "
            "tensors, and module classes from torch, torchvision, timm or the named architecture, "
            f"are loaded. {CONVERT}"
        )
    if layers and not zipfile.is_zipfile(path):
        raise InputError(
            f"{path} is a whole module in the format of torch before 1.6, which holds its classes' "
            f"source code and which torch cannot load safely. {CONVERT}"
        )
    with (
        torch.serialization.safe_globals([(value, name) for name, value in allowed.items()]),
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
    ):
        return torch.load(file, map_location="cpu", weights_only=True)


def _globals(path: Path) -> set[str]:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if not is_zip:
            # The legacy format: a magic number, a version and system facts come before the object.
            names: set[str] = set()
            for _ in range(4):
                names |= get_globals_in_pkl(file) if file.peek(1) else set()
            return names
        with zipfile.ZipFile(file) as archive:
            members = {name.partition("/")[2]: name for name in archive.namelist()}
            if "constants.pkl" in members:
                raise InputError(
                    f"{path} is TorchScript, which is code. {CONVERT}, or export it to ONNX"
                )
            with archive.open(members["data.pkl"]) as member:
                return get_globals_in_pkl(member)


def _layer(name: str, home: ModuleType | None) -> type[nn.Module] | None:
    module, _, attribute = name.rpartition(".")
    holder = None
    if LIBRARY_LAYERS.match(name):
        try:
            holder = pkgutil.resolve_name(f"{module}:")
        except ImportError:
            return None
    elif home and home.__file__:
        file = Path(home.__file__)
        neighbour = getattr(sys.modules.get(module), "__file__", None)
        if module == "__main__" or module.rpartition(".")[2] == file.stem:
            holder = home
        elif neighbour and Path(neighbour).is_relative_to(file.parent):
            holder = sys.modules[module]
    found = getattr(holder, attribute, None)
    return found if isinstance(found, type) and issubclass(found, nn.Module) else None


def _is_weights(value: object) -> bool:
    return isinstance(value, nn.Module) or (
        isinstance(value, Mapping)
        and bool(value)
        and all(isinstance(k, str) and isinstance(v, Tensor) for k, v in value.items())
    )


def _unwrap(content: Any, path: Path) -> State | nn.Module:
    if _is_weights(content):
        return content
    entries = content if isinstance(content, Mapping) else {}
    found = [key for key, value in entries.items() if _is_weights(value)]
    chosen = [key for key in found if key in WRAPPERS] or found
    if len(chosen) == 1:
        return content[chosen[0]]
    held = f"several sets of weights ({', '.join(map(str, chosen))})" if chosen else "no weights"
    raise InputError(
        f"{path} holds {held}. Save the one model's `state_dict()`, bare or under one of: "
        + ", ".join(WRAPPERS)
    )
