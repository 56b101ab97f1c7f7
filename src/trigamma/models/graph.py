"""An exported graph, run step by step in torch.

Convolutions, linear layers, batch norms and ReLUs become ordinary modules, so that hooks and
speed-ups treat the graph like any other network.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Name(str):
    """Stands for a value of the graph among a step's arguments."""


INPUT = Name("<input>")
STRETCH = Name("<images for each one that the graph was exported for>")


class Step(NamedTuple):
    """A function, or the name of a layer, with what it takes and gives."""

    operation: Callable[..., Any] | str
    arguments: list[Any]
    keywords: dict[str, Any]
    results: list[str]


class Graph(nn.Module):
    """Takes one tensor, and gives the values named in `finish`."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict()
        self.known: dict[str, Tensor] = {}
        """While the graph is built, the values that are the same for every input."""
        self._steps: list[Step] = []
        self._buffer_names: dict[str, str] = {}
        self._spent: list[list[str]] = []
        self._outputs: list[str] = []

    def add(
        self,
        operation: Callable[..., Any],
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        results: Sequence[str],
    ) -> None:
        """Append a step."""
        name = str(len(self._steps))
        if isinstance(operation, nn.Module):
            self.layers[name] = operation
        called = name if name in self.layers else operation
        self._steps.append(Step(called, list(arguments), dict(keywords), list(results)))

    def finish(self, outputs: Sequence[str]) -> None:
        """Keep the constants that steps use, and note where each value is last needed."""
        self._outputs = list(outputs)
        last = {
            name: index
            for index, step in enumerate(self._steps)
            for name in _names([step.arguments, list(step.keywords.values())])
        }
        self._spent = [[] for _ in self._steps]
        for name, index in last.items():
            if name not in outputs:
                self._spent[index].append(name)
            if name in self.known:
                self._buffer_names[name] = f"constant_{len(self._buffer_names)}"
                self.register_buffer(self._buffer_names[name], self.known[name])
        self.known = {}

    def forward(self, inputs: Tensor, stretch: Fraction | int = 1) -> list[Tensor]:
        """The outputs, for `stretch` times as many images as any fixed batch size."""
        values = {name: getattr(self, buffer) for name, buffer in self._buffer_names.items()}
        values |= {INPUT: inputs, STRETCH: stretch}
        for step, spent in zip(self._steps, self._spent, strict=True):
            operation = step.operation
            result = (self.layers[operation] if isinstance(operation, str) else operation)(
                *_fill(step.arguments, values),
                **{key: _fill(value, values) for key, value in step.keywords.items()},
            )
            for name in spent:
                del values[name]
            results = result if isinstance(result, tuple | list) else [result]
            values.update(zip(step.results, results, strict=False))
        return [values[name] for name in self._outputs]


def _fill(argument: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(argument, list):
        return [_fill(item, values) for item in argument]
    return values[argument] if isinstance(argument, Name) else argument


def _names(argument: Any) -> list[str]:
    if isinstance(argument, list):
        return [name for item in argument for name in _names(item)]
    return [argument] if isinstance(argument, Name) else []


def stretched_reshape(x: Tensor, shape: Sequence[int], stretch: Fraction | int) -> Tensor:
    """Reshape to a shape that was written for a fixed batch, taken to lie along its first side."""
    if shape and shape[0] > 0 and x.is_floating_point():
        shape = [int(shape[0] * stretch), *shape[1:]]
    return x.reshape(list(shape))


def stretched_cat(parts: Sequence[Tensor], dim: int, count: Tensor) -> Tensor:
    """Concatenate, repeating constant parts, such as a class token, for each image of `count`."""
    if dim % count.ndim == 0:
        return torch.cat(list(parts), dim)
    whole = [
        p if len(p) in (0, len(count)) else p[:1].expand(len(count), *p.shape[1:]) for p in parts
    ]
    return torch.cat(whole, dim)


def convolution(weight: Tensor, bias: Tensor | None, groups: int, **geometry: Any) -> nn.Module:
    """A 2-D convolution with these weights."""
    outputs, inputs, height, width = weight.shape
    layer = nn.Conv2d(
        inputs * groups, outputs, (height, width), groups=groups, device="meta", **geometry
    )
    return _holding(layer, weight=weight, bias=bias)


def linear(weight: Tensor, bias: Tensor | None) -> nn.Module:
    """A linear layer with these weights, outputs × inputs."""
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    return _holding(layer, weight=weight, bias=bias)


def batch_norm(weight: Tensor, bias: Tensor, mean: Tensor, var: Tensor, eps: float) -> nn.Module:
    """A 2-D batch norm with these weights and statistics."""
    layer = nn.BatchNorm2d(len(mean), eps).eval()
    layer.running_mean, layer.running_var = mean, var
    return _holding(layer, weight=weight, bias=bias)


def _holding(layer: nn.Module, **weights: Tensor | None) -> nn.Module:
    for name, value in weights.items():
        layer.register_parameter(name, None if value is None else nn.Parameter(value.contiguous()))
    return layer
