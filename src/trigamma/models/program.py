"""A `torch.export` program, read as data.

`torch.export.load` unpickles parts of the archive, evaluates its shape expressions and guards as
Python, and loads any compiled library in it. This reader takes only the graph's JSON and the raw
tensors, and calls only tensor operators. The format is in `torch/_export/serde/schema.py`.
"""

import json
import operator
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from trigamma.errors import InputError
from trigamma.models import graph as steps
from trigamma.models.exported import Exported, Signature, with_logits
from trigamma.models.graph import INPUT, STRETCH, Graph, Name
from trigamma.models.outputs import choose_output

TYPES = {
    **{1: torch.uint8, 2: torch.int8, 3: torch.int16, 4: torch.int32, 5: torch.int64},
    **{6: torch.float16, 7: torch.float32, 8: torch.float64, 12: torch.bool, 13: torch.bfloat16},
}
MEMORY_FORMATS = {1: torch.contiguous_format, 2: torch.channels_last, 4: torch.preserve_format}
SIZE_ARITHMETIC: dict[str, Callable[..., Any]] = {
    f"_operator.{name}": getattr(operator, name)
    for name in ("add", "sub", "mul", "floordiv", "truediv", "mod", "neg", "pow", "getitem")
} | {f"_operator.{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# The `aten` namespace also holds TorchScript's built-ins, and these, which reach outside tensors.
NOT_TENSOR_OPERATORS = ("from_file", "_print")
GUARDS = ("_assert", "sym_constrain_range")
KEYWORD = 2
"""The `kind` of an argument that is given by name."""
DEVICE = Name("<device>")
MEND = "Export it again with `torch.export.save` from torch 2.9 or later, or export it to ONNX"


def load_program(path: Path, key: int | str | None) -> Exported:
    """The program in a `.pt2` archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.partition("/")[2]: name for name in archive.namelist()}
            return _read(lambda name: archive.read(members[name]), key)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{path} cannot be run as an exported program ({type(error).__name__}: {error}). {MEND}"
        ) from error


def _read(read: Callable[[str], bytes], key: int | str | None) -> Exported:
    module = json.loads(read("models/model.json"))["graph_module"]
    nodes, tensors = module["graph"]["nodes"], module["graph"]["tensor_values"]
    stored = _tensors(read, "weights") | _tensors(read, "constants")
    graph, sources, count = Graph(), [], 0
    for specification in module["signature"]["input_specs"]:
        [(kind, entry)] = specification.items()
        if kind == "user_input":
            sources.append(_argument(entry["arg"]))
        else:
            graph.known[entry["arg"]["name"]] = tensor = stored[entry[f"{kind}_name"]]
            count += tensor.numel() if kind == "parameter" else 0
    if len(sources) != 1 or len(tensors[sources[0]]["sizes"]) != 4:
        raise InputError("it should take one batch of images, N × C × H × W, and nothing else")
    graph.add(lambda x: (x, x.device), [INPUT], {}, [sources[0], DEVICE])
    producers, varying = {}, {sources[0]}
    for node in nodes:
        arguments = {given["name"]: _argument(given["arg"]) for given in node["inputs"]}
        results = [name for output in node["outputs"] for name in _flat(_argument(output))]
        name = node["target"].removeprefix("torch.ops.aten.").partition(".")[0]
        taken = [item for item in _flat(list(arguments.values())) if isinstance(item, Name)]
        if varying.intersection(taken):
            varying.update(results)
        if results and taken:
            producers[results[0]] = (name, taken[0])
        if not name.startswith(GUARDS):
            _add_node(graph, node, name, arguments, results, varying, tensors)
    graph.finish(with_logits(_output(module, key), producers))
    declared = tensors[sources[0]]
    shape = [side.get("as_int") for side in declared["sizes"]]
    return Exported(graph, Signature(shape, TYPES[declared["dtype"]]), count)


def _tensors(read: Callable[[str], bytes], kind: str) -> dict[str, Tensor]:
    tensors = {}
    for name, entry in json.loads(read(f"data/{kind}/model_{kind}_config.json"))["config"].items():
        if entry["use_pickle"]:
            raise InputError(
                f"'{name}' is pickled, and loading that could run code. Export a model whose "
                "weights are plain tensors"
            )
        meta, raw = entry["tensor_meta"], read(f"data/{kind}/{entry['path_name']}")
        dtype = TYPES[meta["dtype"]]
        flat = torch.frombuffer(bytearray(raw), dtype=dtype) if raw else torch.empty(0, dtype=dtype)
        sizes, strides = ([side["as_int"] for side in meta[part]] for part in ("sizes", "strides"))
        tensors[name] = flat.as_strided(sizes, strides, meta["storage_offset"]["as_int"])
    return tensors


def _output(module: dict[str, Any], key: int | str | None) -> str:
    specifications = module["signature"]["output_specs"]
    values = [_argument(s["user_output"]["arg"]) for s in specifications if "user_output" in s]
    context = json.loads(module["module_call_graph"][0]["signature"]["out_spec"])[1]["context"]
    keys = json.loads(context) if context and context.startswith("[") else []
    named = dict(zip(keys if len(keys) == len(values) else range(len(values)), values, strict=True))
    tensors = module["graph"]["tensor_values"]
    usable = {
        k: v in tensors and TYPES[tensors[v]["dtype"]].is_floating_point for k, v in named.items()
    }
    return named[choose_output(usable, key)]


def _flat(value: Any) -> list[Any]:
    return [x for item in value for x in _flat(item)] if isinstance(value, list) else [value]


def _argument(argument: dict[str, Any]) -> Any:
    [(kind, value)] = argument.items()
    match kind.removeprefix("as_"):
        case "none":
            return None
        case "name":
            return Name(value)
        case "tensor":
            return Name(value["name"])
        case "tensors":
            return [Name(item["name"]) for item in value]
        case "int" | "ints" | "bool" | "bools" | "string" | "strings":
            return value
        case "float":
            return float(value)
        case "floats":
            return [float(item) for item in value]
        case "sym_int" | "sym_float" | "sym_bool" | "optional_tensor":
            return _argument(value)
        case "sym_ints" | "sym_floats" | "sym_bools" | "optional_tensors":
            return [_argument(item) for item in value]
        case "scalar_type":
            return TYPES[value]
        case "memory_format":
            return MEMORY_FORMATS[value]
        case "layout":
            return torch.strided
        case "device":
            return DEVICE
    raise InputError(
        f"it holds a {kind.removeprefix('as_')}, as `torch.cond`, `torch.no_grad` or autocast "
        "inside `forward` leave. Export it without that, or export it to ONNX"
    )


def _operator(target: str) -> Callable[..., Any]:
    if target in SIZE_ARITHMETIC:
        return SIZE_ARITHMETIC[target]
    name, _, overload = target.removeprefix("torch.ops.aten.").partition(".")
    qualified = f"aten::{name}" if overload == "default" else f"aten::{name}.{overload}"
    known = target.startswith("torch.ops.aten.") and name not in NOT_TENSOR_OPERATORS
    if not known or not torch._C._dispatch_has_kernel(qualified):
        raise InputError(f"it calls {target}, which is not one of torch's tensor operators")
    return getattr(getattr(torch.ops.aten, name), overload)


def _add_node(
    graph: Graph,
    node: dict[str, Any],
    name: str,
    arguments: dict[str, Any],
    results: list[str],
    varying: set[str],
    tensors: dict[str, Any],
) -> None:
    function = _operator(node["target"])
    if arguments.get("training") or (arguments.get("train") and arguments.get("p")):
        raise InputError("it was exported in training mode: call `model.eval()` and export again")
    first, *rest = arguments.values()
    if (layer := _layer(name, arguments, graph.known, tensors)) is not None:
        graph.add(layer, [first], {}, results)
    elif name in ("view", "reshape", "_unsafe_view") and isinstance(rest[0], list):
        fixed = first in varying and rest[0] and not isinstance(rest[0][0], Name)
        graph.add(steps.stretched_reshape, [first, rest[0], STRETCH if fixed else 1], {}, results)
    elif name == "cat" and (parts := [part for part in first if part in varying]):
        graph.add(steps.stretched_cat, [first, arguments.get("dim", 0), parts[0]], {}, results)
    elif name == "sigmoid_":
        # In place, it would overwrite the logits.
        graph.add(torch.sigmoid, [first], {}, results)
    else:
        keywords = {given["name"] for given in node["inputs"] if given.get("kind") == KEYWORD}
        positional = [value for k, value in arguments.items() if k not in keywords]
        graph.add(function, positional, {k: arguments[k] for k in keywords}, results)


def _layer(
    name: str, arguments: dict[str, Any], known: dict[str, Tensor], tensors: dict[str, Any]
) -> nn.Module | None:
    if name in ("relu", "relu_"):
        return nn.ReLU(inplace=name == "relu_")
    rest = _flat(list(arguments.values())[1:])
    if arguments.get("weight") is None or any(isinstance(v, Name) and v not in known for v in rest):
        return None
    weight, bias = known.get(arguments["weight"]), known.get(arguments.get("bias", ""))
    if weight is None:
        return None
    if name == "linear" and weight.ndim == 2:
        return steps.linear(weight, bias)
    if name == "conv2d":
        geometry = {k: arguments[k] for k in ("stride", "padding", "dilation") if k in arguments}
        return steps.convolution(weight, bias, arguments.get("groups", 1), **geometry)
    if name == "batch_norm" and bias is not None and len(tensors[arguments["input"]]["sizes"]) == 4:
        mean, var = known[arguments["running_mean"]], known[arguments["running_var"]]
        return steps.batch_norm(weight, bias, mean, var, arguments["eps"])
    return None
