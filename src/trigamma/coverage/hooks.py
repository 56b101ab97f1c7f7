"""Hooks that see each layer of a forward pass, whether it is a module or a bare function."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Kind = Literal["convolution", "max_pool", "linear"]
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("conv2d", "conv_transpose2d", "convolution"), "convolution"),
    **dict.fromkeys(("max_pool2d", "adaptive_max_pool2d"), "max_pool"),
    "linear": "linear",
}


class Place(NamedTuple):
    """One use of a layer in a forward pass."""

    module: str
    """The innermost module that was running."""
    kind: Kind
    call: int
    """From 1. A module that is called twice has neurons for each call."""


@cache
def _operation(name: str) -> str:
    """One name for a function, its method, its in-place form and its ATen operator."""
    name = name.partition(".")[0].strip("_").removesuffix("_with_indices")
    return "batch_norm" if "batch_norm" in name else name


def first_tensor(result: Any) -> Tensor | None:
    """What an operation gives, without any indices or statistics that come with it."""
    result = result[0] if isinstance(result, tuple) and result else result
    return result if isinstance(result, Tensor) else None


class Hooks(TorchFunctionMode):
    """Calls `see` after every torch operation of one forward pass."""

    def __init__(self) -> None:
        super().__init__()
        self.running: list[str] = []
        self.counts: Counter[str] = Counter()
        self._calls: Counter[tuple[str, Kind]] = Counter()

    @contextmanager
    def on(self, modules: Iterable[tuple[str, nn.Module]]) -> Iterator[None]:
        """The hooks come off on leaving, whatever is raised."""
        with ExitStack() as stack:
            for name, module in modules:
                if not isinstance(module, torch.jit.ScriptModule):
                    stack.enter_context(module.register_forward_pre_hook(partial(self.enter, name)))
                    stack.enter_context(module.register_forward_hook(self.leave, always_call=True))
            with self, torch.no_grad():
                yield

    def enter(self, name: str, _module: nn.Module, _inputs: Any) -> None:
        """A module begins."""
        self.running.append(name)

    def leave(self, _module: nn.Module, _inputs: Any, _output: Any) -> None:
        """The innermost module ends."""
        self.running.pop()

    def see(self, operation: str, place: Place | None, args: Any, kwargs: Any, result: Any) -> None:
        """`place` is set where the operation is a layer."""
        raise NotImplementedError

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        operation, place = _operation(getattr(func, "__name__", "")), None
        self.counts[operation] += 1
        if (kind := KINDS.get(operation)) and self.running:
            self._calls[self.running[-1], kind] += 1
            place = Place(self.running[-1], kind, self._calls[self.running[-1], kind])
        self.see(operation, place, args, kwargs or {}, result)
        return result
