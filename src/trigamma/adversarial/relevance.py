"""Layer-wise relevance propagation (Bach et al., 2015), along the graph that autograd records.

The graph holds every operation on the way from pixels to scores, whether a module, a function or
an operator made it. So none can be overlooked: each has a rule here, or is refused.
"""

import re
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from trigamma.adversarial.relevance_rules import Convolution, Epsilon, unchanged
from trigamma.models.classifier import Classifier
from trigamma.models.speedups import plain_convolutions
from trigamma.phrases import Phrase

Node = Any
"""A `torch.autograd.graph.Node`, whose saved values have no declared types."""
Edge = tuple[Node, int]
"""A tensor in the graph: the node that made it, and which of that node's outputs it is."""

# Names are as `_plain` gives them.
ACTIVATIONS = re.compile(
    r"relu6?|(leaky|p|r)relu(kernel|withnoise)?|[cgs]?elu|silu|mish|softplus|threshold|abs"
    r"|(hard)?(tanh|sigmoid)|hardswish|clamp(min|max)?"
)
COPIES = re.compile(
    r"(unsafe)?view|reshapealias|asstrided|alias|clone|tocopy|t|transpose|permute|(un)?squeeze"
    r"|expand|repeat|slice|select|index(select)?|cat|stack|(unsafe)?split(withsizes)?|unbind"
    r"|flip|roll|(pixel|channel)(un)?shuffle|constantpadnd|(reflection|replication)pad\dd"
    r"|(adaptive)?maxpool\dd(withindices)?|a?max|maximum"
)
"""Each output is one of the inputs, so the gradient's own routing is the rule."""
SUMS = re.compile(r"[ir]?(add|sub)|mean|sum|(adaptive)?avgpool\dd|interpolate|batchnorm")
PRODUCTS = re.compile(r"linear|r?matmul|mm|addmm")
SHIFTS = re.compile(r"add|r?sub|(native|cudnn|miopen)batchnorm(legitnotraining)?")
SCALES = re.compile(r"mul|div|neg")


class NotCoveredError(Exception):
    """The model uses an operation that has no rule here."""

    def __init__(self, operation: Phrase) -> None:
        super().__init__(f"LRP has no rule for {operation.en}")
        self.operation = operation


class Step(NamedTuple):
    """A rule, and the tensors that receive what it returns."""

    rule: Callable[..., Sequence[Tensor | None]]
    inputs: Sequence[Edge]


class Explained:
    """One forward pass of a frozen model, which both the heatmap and the gradient can use."""

    def __init__(self, model: Classifier, levels: Tensor) -> None:
        self.inputs = model.normalise(levels.detach()).requires_grad_()
        with torch.enable_grad(), plain_convolutions(model), _Recorder() as self._seen:
            self.scores = model.logits(self.inputs)
        if self.scores.grad_fn is None:
            raise NotCoveredError(Phrase("a model without gradients", "不提供梯度的模型"))
        self._steps: dict[Node, Step] = {}
        self._weighted: set[Node] = set()
        """The nodes at or after a convolution or linear layer. The rest prepare the pixels."""
        with torch.no_grad():
            for node in self._in_order():
                self._steps[node] = self._step(node)

    @torch.no_grad()
    def relevance(self, start: Tensor) -> Tensor:
        """Each input value's relevance, given each score's. A gradient frees what it needs."""
        waiting = {_edge(self.scores): start}
        result = torch.zeros_like(self.inputs)
        for node, step in reversed(self._steps.items()):
            arrived = [waiting.pop((node, i), None) for i in range(len(node._input_metadata))]
            if getattr(node, "variable", None) is self.inputs:
                result = arrived[0] if arrived[0] is not None else result
            elif step.inputs and any(relevance is not None for relevance in arrived):
                for edge, share in zip(step.inputs, step.rule(*arrived), strict=True):
                    if edge[0] is not None and share is not None:
                        share = share.sum_to_size(_shape(edge))
                        waiting[edge] = waiting[edge] + share if edge in waiting else share
        return result

    def _in_order(self) -> list[Node]:
        """The nodes that lead to the scores, from the pixels on."""
        parents: dict[Node, list[Node]] = {}
        pending = [self.scores.grad_fn]
        while pending:
            if (node := pending.pop()) not in parents:
                parents[node] = [parent for parent, _ in self._inputs(node)]
                pending += parents[node]
        return list(TopologicalSorter(parents).static_order())

    def _inputs(self, node: Node) -> Sequence[Edge]:
        if node in self._seen.steps:
            return self._seen.steps[node].inputs
        return [edge for edge in node.next_functions if edge[0] is not None]

    def _step(self, node: Node) -> Step:
        kind, inputs = _plain(type(node).__name__), self._inputs(node)
        called = self._seen.names.get(node, kind)
        deep = any(parent in self._weighted for parent, _ in inputs)
        if deep or kind == "convolution" or PRODUCTS.fullmatch(_plain(called)):
            self._weighted.add(node)
        if not inputs:
            return Step(unchanged, inputs)
        if kind.endswith("batchnorm") and node._saved_training:
            raise self._refusal(
                node, "normalisation by the input's own statistics", "按输入自身统计量的归一化"
            )
        # With one input that varies, the first operand is that input unless they commute.
        single = len(inputs) == 1 and (kind in ("mul", "add", "sub") or node.next_functions[0][0])
        if single and (SHIFTS.fullmatch(kind) or SCALES.fullmatch(kind)):
            if merged := self._merged(node, inputs[0]):
                return merged
            if SCALES.fullmatch(kind) or not deep:
                return Step(unchanged, inputs)
        if node in self._seen.steps:
            return self._seen.steps[node]
        if single and ACTIVATIONS.fullmatch(kind):
            return Step(unchanged, inputs)
        if single and kind == "convolution" and not node._saved_transposed:
            fields = ("stride", "padding", "dilation", "transposed", "output_padding", "groups")
            geometry = tuple(getattr(node, f"_saved_{field}") for field in fields)
            rule = Convolution(node._saved_input, node._saved_weight, geometry, not deep)
            return Step(rule, inputs)
        if COPIES.fullmatch(kind):
            return Step(lambda *relevance: _as_tuple(node(*relevance)), node.next_functions)
        if kind in ("mul", "div", "mm", "bmm") and len(inputs) > 1:
            raise self._refusal(
                node,
                "a product of activations, as in gates and attention",
                "激活值之间的乘积，见于门控与注意力",
            )
        if kind == "copyslices":
            raise self._refusal(node, "writing into part of a tensor", "对张量局部的原地写入")
        name = f"`{self._seen.names.get(node, type(node).__name__)}`"
        raise NotCoveredError(Phrase(name, name))

    def _merged(self, node: Node, source: Edge) -> Step | None:
        """A batch norm, bias or scale that directly follows a convolution is part of it."""
        rule, inputs = self._steps[source[0]]
        if not isinstance(rule, Convolution) or _shape(source) != _shape((node, 0)):
            return None
        slopes = _as_tuple(node(rule.inputs.new_ones(_shape(source))))
        negative = next(s for s in slopes if s is not None).transpose(0, 1).flatten(1) < 0
        if not (negative == negative[:, :1]).all():
            return None
        return Step(rule.negated(negative[:, 0]), inputs)

    def _refusal(self, node: Node, en: str, zh: str) -> NotCoveredError:
        name = self._seen.names.get(node, type(node).__name__)
        return NotCoveredError(Phrase(f"`{name}` ({en})", f"`{name}`（{zh}）"))


class _Recorder(TorchFunctionMode):
    """Keeps what the graph does not: the values that were summed, and the names of functions."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: dict[Node, Step] = {}
        self.names: dict[Node, str] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        given = dict(enumerate(args)) | (kwargs or {})
        varying = {k: v for k, v in given.items() if isinstance(v, Tensor) and v.requires_grad}
        name = getattr(func, "__name__", "").partition(".")[0]
        plain = _plain(name)
        step = None
        if SUMS.fullmatch(plain) or (PRODUCTS.fullmatch(plain) and len(varying) == 1):
            # Copies, because later operations may work in place.
            values = [x.detach().clone() for x in varying.values()]
            in_place = bool(re.fullmatch(r"[a-z]+_|__i[a-z]+__", name))
            rule = Epsilon(_replay(func, given, list(varying), in_place), values)
            step = Step(rule, [_edge(x) for x in varying.values()])
        elif ACTIVATIONS.fullmatch(plain) and list(varying) == [0]:
            # Done in place on a view, an activation has no node of its own.
            step = Step(unchanged, [_edge(args[0])])
        first = torch.autograd._get_sequence_nr()
        result = func(*args, **(kwargs or {}))
        made: list[Node] = [x.grad_fn for x in _as_tuple(result) if isinstance(x, Tensor)]
        if step and made and made[0] is not None and made[0]._sequence_nr() >= first:
            self.steps[made[0]] = step
        while made:
            node = made.pop()
            if node is not None and node._sequence_nr() >= first and node not in self.names:
                self.names[node] = name
                made += [parent for parent, _ in node.next_functions]
        return result


def _replay(
    func: Callable[..., Tensor], given: dict[Any, Any], keys: list[Any], in_place: bool
) -> Callable[..., Tensor]:
    """A call, as a function of its arguments under `keys`."""
    fixed: dict[Any, Any] = {k: None if k in keys else v for k, v in given.items()}
    if in_place and 0 not in keys:
        fixed[0] = fixed[0].clone()

    def call(*values: Tensor) -> Tensor:
        arguments: dict[Any, Any] = fixed | dict(zip(keys, values, strict=True))
        if in_place:
            arguments[0] = arguments[0].clone()
        positional = [arguments.pop(k) for k in fixed if isinstance(k, int)]
        return func(*positional, **arguments)

    return call


def _plain(name: str) -> str:
    """`leaky_relu_` and `LeakyReluBackward1` are both `leakyrelu`."""
    return re.sub(r"_|Backward\d*$", "", name).lower()


def _edge(tensor: Tensor) -> Edge:
    return torch.autograd.graph.get_gradient_edge(tensor)[:2]


def _shape(edge: Edge) -> list[int]:
    return list(edge[0]._input_metadata[edge[1]].shape)


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)
