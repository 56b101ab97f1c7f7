"""An ONNX file and the files that hold its weights."""

from pathlib import Path
from typing import Any

from trigamma.config.extras import require
from trigamma.errors import InputError


def read_onnx(path: Path, weights: bool = True) -> Any:
    """The ModelProto, with or without the weights that lie in other files."""
    onnx = require("onnx", extra="onnx")
    try:
        return onnx.load(path, format="protobuf", load_external_data=weights)
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as ONNX ({error}). Check that it is whole, and that any "
            "data file exported with it lies beside it"
        ) from error


def external_files(path: Path) -> list[Path]:
    """The files beside a model in which its weights lie."""
    graph = read_onnx(path, weights=False).graph
    tensors = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]
    names = {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}
    files = [path.parent / name for name in sorted(names)]
    if missing := [file.name for file in files if not file.is_file()]:
        raise InputError(f"{path} keeps its weights in {missing[0]}: put that file beside it")
    return files
