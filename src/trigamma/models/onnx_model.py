"""An ONNX model: ONNX Runtime judges, and a torch copy of the graph gives gradients."""

import math
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from trigamma.config.extras import require
from trigamma.config.onnx_file import read_onnx
from trigamma.errors import InputError
from trigamma.models import graph as steps
from trigamma.models.exported import Exported, Signature, with_logits
from trigamma.models.graph import INPUT, STRETCH, Graph, Name
from trigamma.models.onnx_operators import OPERATORS, pad_window
from trigamma.models.outputs import choose_output

onnx = require("onnx", extra="onnx")
onnxruntime = require("onnxruntime", extra="onnx")

TYPE = onnx.TensorProto
FLOATS = {TYPE.FLOAT: torch.float32, TYPE.FLOAT16: torch.float16, TYPE.DOUBLE: torch.float64}
INPUT_TYPES = FLOATS | {TYPE.UINT8: torch.uint8}


class Runtime:
    """An ONNX Runtime session on the CPU, which copies of a model share."""

    def __init__(self, model: Any, path: Path, source: str, outputs: list[str]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = 4
        # Idle threads would otherwise spin on the cores that torch needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._path, self._source, self._outputs = path, source, outputs
        try:
            self._session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            raise InputError(f"ONNX Runtime cannot load {path}: {error}") from error

    def __call__(self, inputs: Tensor) -> list[Tensor]:
        """The outputs, on the inputs' device."""
        feed = {self._source: inputs.detach().contiguous().cpu().numpy()}
        try:
            outputs = self._session.run(self._outputs, feed)
        except Exception as error:
            raise InputError(
                f"{self._path} fails on an input of shape {list(inputs.shape)}: {error}"
            ) from error
        return [torch.from_numpy(output).to(inputs.device) for output in outputs]

    def __deepcopy__(self, _memo: object) -> Self:
        return self


def load_onnx(path: Path, key: int | str | None) -> Exported:
    """The model, with gradients if its graph can be run in torch."""
    model = read_onnx(path)
    source, signature = _input(model.graph, path)
    usable = {o.name: o.type.tensor_type.elem_type in FLOATS for o in model.graph.output}
    producers = {
        node.output[0]: (node.op_type.lower(), node.input[0])
        for node in model.graph.node
        if node.input
    }
    outputs = with_logits(choose_output(usable, key), producers)
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in outputs if n not in usable)
    runtime = Runtime(model, path, source, outputs)
    # Constants of 64-bit integers are shapes and indices, and no weights.
    count = sum(
        math.prod(tensor.dims)
        for tensor in model.graph.initializer
        if tensor.data_type != TYPE.INT64
    )
    nodes = _needed(model.graph.node, outputs)
    unknown = {
        n.op_type for n in nodes if n.op_type not in OPERATORS or n.domain not in ("", "ai.onnx")
    }
    if unknown:
        fault = f"it uses {', '.join(sorted(unknown))}, which cannot be differentiated here"
        return Exported(None, signature, count, runtime, fault)
    try:
        graph = _convert(model.graph.initializer, nodes, source, outputs)
    except (RuntimeError, TypeError, ValueError, KeyError) as error:
        return Exported(None, signature, count, runtime, f"its graph fails in torch ({error})")
    return Exported(graph, signature, count, runtime)


def _input(graph: Any, path: Path) -> tuple[str, Signature]:
    # Old exporters list the weights among the inputs.
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    kind = inputs[0].type.tensor_type if len(inputs) == 1 else None
    if kind is None or len(kind.shape.dim) != 4 or kind.elem_type not in INPUT_TYPES:
        found = ", ".join(onnx.helper.printable_value_info(value) for value in inputs)
        raise InputError(
            f"{path} takes {found or 'no input'}. Export it to take one batch of images, "
            "N × C × H × W or N × H × W × C"
        )
    shape = [side.dim_value if side.dim_value > 0 else None for side in kind.shape.dim]
    return inputs[0].name, Signature(shape, INPUT_TYPES[kind.elem_type])


def _needed(nodes: Any, outputs: list[str]) -> list[Any]:
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(filter(None, node.output)):
            wanted.update(node.input)
            kept.append(node)
    return kept[::-1]


def _value(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        tensor = torch.tensor(onnx.numpy_helper.to_array(value))
        return tensor.float() if tensor.is_floating_point() else tensor
    return value.decode() if isinstance(value, bytes) else value


def _convert(initializers: Any, nodes: list[Any], source: str, outputs: list[str]) -> Graph:
    graph = Graph()
    known = graph.known
    known |= {tensor.name: _value(tensor) for tensor in initializers}
    graph.add(torch.Tensor.float, [INPUT], {}, [source])
    for node in nodes:
        attributes = {a.name: _value(onnx.helper.get_attribute_value(a)) for a in node.attribute}
        if node.op_type == "Split":
            attributes["num_outputs"] = len(node.output)
        if all(name in known for name in node.input if name):
            result = OPERATORS[node.op_type](*map(known.get, node.input), **attributes)
            results = [result] if isinstance(result, Tensor) else result
            known.update(zip(node.output, results, strict=False))
        else:
            _add_node(graph, node, attributes)
    graph.finish(outputs)
    return graph


def _add_node(graph: Graph, node: Any, attributes: dict[str, Any]) -> None:
    inputs = [Name(name) if name else None for name in node.input]
    fixed = [graph.known.get(name) for name in node.input[1:]]
    weighted = all(name in graph.known for name in node.input[1:] if name)
    layer: nn.Module | None = None
    match node.op_type, fixed if weighted else None:
        case "Relu", _:
            layer = nn.ReLU()
        case "Conv", [Tensor(ndim=4) as weight, *bias]:
            groups, pads = attributes.pop("group", 1), attributes.get("pads", [0] * 4)
            if pads[:2] != pads[2:] or attributes.get("auto_pad", "").startswith("SAME"):
                window = attributes | {"kernel_shape": weight.shape[2:]}
                inputs[0], unpadded, pads = Name(f"<padded {node.output[0]}>"), inputs[0], [0, 0]
                graph.add(pad_window, [unpadded], window, [str(inputs[0])])
            layer = steps.convolution(
                weight,
                bias[0] if bias else None,
                groups,
                stride=tuple(attributes.get("strides", (1, 1))),
                padding=tuple(pads[:2]),
                dilation=tuple(attributes.get("dilations", (1, 1))),
            )
        case "MatMul", [Tensor(ndim=2) as weight]:
            layer = steps.linear(weight.T, None)
        case "Gemm", [Tensor() as weight, *bias] if not attributes.get("transA"):
            weight = attributes.get("alpha", 1) * (weight if attributes.get("transB") else weight.T)
            offset = bias[0] if bias else None
            if offset is not None:
                offset = attributes.get("beta", 1) * offset.flatten().expand(len(weight))
            layer = steps.linear(weight, offset)
        case "Reshape", [Tensor() as shape] if shape.all():
            arguments = [inputs[0], shape.tolist(), STRETCH]
            return graph.add(steps.stretched_reshape, arguments, {}, node.output)
        case "Concat", _:
            varying = next(name for name in inputs if name not in graph.known)
            return graph.add(
                steps.stretched_cat, [inputs, attributes["axis"], varying], {}, node.output
            )
    if layer is None:
        return graph.add(OPERATORS[node.op_type], inputs, attributes, node.output)
    return graph.add(layer, inputs[:1], {}, node.output)
