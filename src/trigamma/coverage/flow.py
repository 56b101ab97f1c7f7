"""Which activation follows a layer, found by following its output through a forward pass.

The order of a model's modules does not tell: one ReLU module may serve a whole block, a
functional one is no module at all, and a shortcut's convolution runs between another and its own.
"""

from collections import Counter
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from trigamma.coverage.hooks import Hooks, Place, first_tensor

ACTIVATIONS = {
    *("relu", "relu6", "leaky_relu", "prelu", "rrelu", "elu", "selu", "celu", "gelu", "silu"),
    *("mish", "hardswish", "hardsigmoid", "hardtanh", "sigmoid", "log_sigmoid", "tanh"),
    *("softplus", "softsign", "threshold", "clamp", "clamp_min", "clip"),
}
NORMS = {"batch_norm", "group_norm", "instance_norm", "layer_norm", "local_response_norm"}
ARITHMETIC = {"add", "iadd", "radd", "sub", "rsub", "mul", "imul", "rmul", "div", "truediv"}
COPIES = {"dropout", "dropout2d", "contiguous", "clone", "to", "float", "detach", "type_as"}
GATED = {"sigmoid": "silu", "hardsigmoid": "hardswish", "softplus": "mish", "relu6": "hardswish"}
"""Activations that are written out as x times a function of x, by that function's first step."""
POOL_ARGUMENTS = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")


class Node(NamedTuple):
    """An operation on something that came from the image."""

    operation: str
    sources: list[int]
    shape: tuple[int, ...]
    """Of its result, or of a pool's input."""
    counts: Counter[str]
    """How often each operation had run when this one ended."""
    place: Place | None
    window: dict[str, Any] | None
    name: str = ""
    """Of the operation, as the layer table gives it."""


class Path(NamedTuple):
    """From a layer to the node at which its neurons are read."""

    end: int
    through: tuple[str, ...]
    activation: str | None


class Flow(Hooks):
    """Records the operations of a pass, and the shape that each module gives. It keeps no map."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.outputs: dict[str, list[tuple[int, ...] | None]] = {}
        self._makers = WeakIdKeyDictionary()

    def enter(self, name: str, module: nn.Module, inputs: Any) -> None:
        if not self.nodes and inputs and isinstance(inputs[0], Tensor):
            self._add(Node("input", [], tuple(inputs[0].shape), Counter(), None, None), inputs[0])
        super().enter(name, module, inputs)

    def leave(self, module: nn.Module, inputs: Any, output: Any) -> None:
        shape = tuple(output.shape) if isinstance(output, Tensor) else None
        self.outputs.setdefault(self.running[-1], []).append(shape)
        super().leave(module, inputs, output)

    def see(self, operation: str, place: Place | None, args: Any, kwargs: Any, result: Any) -> None:
        given = [value for value in (*args, *kwargs.values()) if isinstance(value, Tensor)]
        sources = [self._makers[tensor] for tensor in given if tensor in self._makers]
        if (output := first_tensor(result)) is None or not (sources or place):
            return
        window = _window(operation, args, kwargs) if place and place.kind == "max_pool" else None
        shape = tuple((given[0] if window else output).shape)
        # ReLU6 runs as a hardtanh or a clamp.
        limits = [v for v in (*args, *kwargs.values()) if type(v) in (int, float)]
        name = "relu6" if limits == [0, 6] else operation
        # After an operation in place, the same tensor stands for the new node.
        self._add(Node(operation, sources, shape, self.counts.copy(), place, window, name), output)

    def _add(self, node: Node, tensor: Tensor) -> None:
        self._makers[tensor] = len(self.nodes)
        self.nodes.append(node)

    def follow(self, start: int) -> Path:
        """To the first activation, past norms and residual sums. With none, past the norms only."""
        reached: dict[int, tuple[str, ...]] = {start: ()}
        plain = start
        for index, node in enumerate(self.nodes[start + 1 :], start + 1):
            source = next((s for s in node.sources if s in reached), None)
            if source is None or node.shape != self.nodes[start].shape:
                continue
            if node.operation in ACTIVATIONS:
                if gate := self._gate(index, reached):
                    name = GATED.get(node.name, f"gated {node.name}")
                    return Path(gate, reached[source], name)
                return Path(index, reached[source], node.name)
            if (step := _step(node)) is None:
                continue
            through = reached[source]
            reached[index] = through if step in ("", *through[-1:]) else (*through, step)
            if source == plain and len(set(node.sources)) == 1:
                plain = index
        return Path(plain, reached[plain], None)

    def _gate(self, activation: int, before: dict[int, tuple[str, ...]]) -> int | None:
        """The node that multiplies a function of the map by the map itself, if one follows."""
        after = {activation}
        for index, node in enumerate(self.nodes[activation + 1 : activation + 4], activation + 1):
            sources = set(node.sources)
            if "mul" in node.operation and sources & after and sources & before.keys():
                return index
            if sources and sources <= after and node.operation in ACTIVATIONS | ARITHMETIC:
                after.add(index)
        return None


def _step(node: Node) -> str | None:
    """What the layer table calls an operation that a map is followed through."""
    if node.operation in NORMS:
        return node.operation
    if node.operation in ARITHMETIC:
        if len(set(node.sources)) == 1:
            return "affine"
        return "residual" if "add" in node.operation else "gate"
    return "" if node.operation in COPIES else None


def _window(operation: str, args: Any, kwargs: Any) -> dict[str, Any]:
    def pair(value: Any) -> Any:
        sides = list(value) if isinstance(value, tuple | list) else [value]
        return [sides[0], sides[-1]]

    if operation == "adaptive_max_pool2d":
        return {"output_size": pair(args[1] if args[1:] else kwargs["output_size"])}
    given = dict(zip(POOL_ARGUMENTS, args[1:], strict=False)) | kwargs
    return {
        "kernel_size": pair(given["kernel_size"]),
        "stride": pair(given.get("stride") or given["kernel_size"]),
        "padding": pair(given.get("padding", 0)),
        "dilation": pair(given.get("dilation", 1)),
        "ceil_mode": bool(given.get("ceil_mode")),
    }
