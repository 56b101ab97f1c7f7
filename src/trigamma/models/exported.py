"""A model that was delivered as a graph: what ONNX files and `torch.export` programs share."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from trigamma.models.graph import Graph
from trigamma.models.outputs import SQUASHES, Squashed

# Steps that may stand between a softmax or sigmoid and the output, as ONNX and ATen call them.
AFTER_SQUASH = {
    *("identity", "reshape", "view", "flatten", "squeeze", "unsqueeze", "select", "gather"),
    *("cast", "to", "clone", "contiguous", "detach", "log", "exp", "clip", "clamp", "add"),
}

Run = Callable[[Tensor], list[Tensor]]


class Signature(NamedTuple):
    """The input that a graph declares. A side that is free is None."""

    shape: Sequence[int | None]
    dtype: torch.dtype

    @property
    def channels_last(self) -> bool:
        """Whether it takes N × H × W × C."""
        return self.shape[1] not in (1, 3) and self.shape[3] in (1, 3)

    @property
    def image(self) -> list[int | None]:
        """Channels, height and width."""
        return [self.shape[i] for i in ((3, 1, 2) if self.channels_last else (1, 2, 3))]


def with_logits(output: str, producers: Mapping[str, tuple[str, str]]) -> list[str]:
    """The output, then any final softmax's input. A producer is an operator and its input."""
    name = output
    for _ in producers:
        operator, name = producers.get(name, ("", ""))
        if operator in SQUASHES or operator in ("logsoftmax", "_softmax", "_log_softmax"):
            return [output, name]
        if operator not in AFTER_SQUASH:
            break
    return [output]


class Exported(nn.Module):
    """Takes any number of N × C × H × W inputs, whatever batch and layout the graph declares.

    `judge` runs the model as delivered: on `runtime`, or else on the graph in its own batch size.
    `forward` takes the fastest route through the graph that gives the judge's outputs.
    """

    def __init__(
        self,
        graph: Graph | None,
        signature: Signature,
        weight_count: int,
        runtime: Run | None = None,
        fault: str = "",
    ) -> None:
        super().__init__()
        self.graph, self.signature, self.runtime = graph, signature, runtime
        self.weight_count = weight_count
        self.fault = fault
        """Why there is no graph, and so no gradient."""
        self.route: Literal["whole", "batches", "runtime"] | None = None
        """The graph on all images at once, the graph in its declared batches, or `runtime`."""
        channels, height, width = signature.image
        if channels and height and width:
            self._choose_route(torch.zeros(1, channels, height, width))

    def judge(self, inputs: Tensor) -> Tensor | Squashed:
        """The delivered model's own output."""
        return _packed(self._run("runtime" if self.runtime else "batches", inputs))

    def forward(self, inputs: Tensor) -> Tensor | Squashed:
        """The same output, with gradients if the graph gives it."""
        if self.route is None:
            self._choose_route(inputs)
        return _packed(self._run(self.route, inputs))

    def _run(self, route: str | None, inputs: Tensor) -> list[Tensor]:
        if self.signature.channels_last:
            inputs = inputs.permute(0, 2, 3, 1)
        run = self.runtime if route == "runtime" else self.graph
        assert run is not None
        if route == "runtime" or not self.runtime:
            inputs = self._declared_type(inputs)
        size = self.signature.shape[0]
        if size is None:
            return run(inputs)
        if route == "whole":
            assert self.graph is not None
            return self.graph(inputs, Fraction(len(inputs), size))
        filler = inputs[:1].expand(-len(inputs) % size, -1, -1, -1)
        batches = [run(batch) for batch in torch.cat([inputs, filler]).split(size)]
        return [_joined(parts, size)[: len(inputs)] for parts in zip(*batches, strict=True)]

    def _declared_type(self, inputs: Tensor) -> Tensor:
        dtype = self.signature.dtype
        return (inputs if dtype.is_floating_point else inputs.round().clamp(0, 255)).to(dtype)

    @torch.no_grad()
    def _choose_route(self, like: Tensor) -> None:
        if self.graph is None or (self.runtime is None and self.signature.shape[0] is None):
            self.route = "runtime" if self.runtime else "whole"
            return
        generator = torch.Generator().manual_seed(0)
        probe = torch.rand(3, *like.shape[1:], generator=generator).to(like.device)
        # Unlike each other, so that a route that mixes images up cannot pass.
        probe = probe * probe.new_tensor([1, 0.5, 0.1]).view(3, 1, 1, 1)
        if not self.signature.dtype.is_floating_point:
            probe = (255 * probe).round()
        expected = self._run("runtime" if self.runtime else "batches", probe)
        routes: list[Literal["whole", "batches"]] = ["whole", "batches"]
        for route in routes:
            try:
                outputs = self._run(route, probe)
            except (RuntimeError, TypeError, ValueError, IndexError, KeyError) as error:
                self.fault = f"its graph fails in torch ({error})"
                continue
            if all(map(_close, outputs, expected)):
                self.route, self.fault = route, ""
                return
            self.fault = "its graph gives other outputs in torch than in ONNX Runtime"
        if self.runtime:
            self.graph = None
        self.route = "runtime" if self.runtime else "batches"


def _joined(parts: Sequence[Tensor], size: int) -> Tensor:
    """One output of each batch. A graph that was exported for one image may drop that axis."""
    return torch.cat([part if part.shape[:1] == (size,) else part[None] for part in parts])


def _close(output: Tensor, expected: Tensor) -> bool:
    share = max(1e-3, 20 * torch.finfo(expected.dtype).eps)
    if output.numel() != expected.numel():
        return False
    error = (output.flatten() - expected.flatten()).abs().max()
    return bool(error <= share * expected.abs().max())


def _packed(outputs: list[Tensor]) -> Tensor | Squashed:
    return Squashed(*outputs) if len(outputs) == 2 else outputs[0]
