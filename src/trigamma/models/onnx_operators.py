"""The ONNX operators that image classifiers use, in torch.

Each function takes a node's inputs by position and its attributes by name. Where an attribute
became an input in a later opset it kept its name, so one signature serves both. Whatever is not
provided for raises or gives other outputs than ONNX Runtime, and then the graph is not used.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# TensorProto.DataType. Every floating type computes as float32.
TYPES = {
    **dict.fromkeys((1, 10, 11, 16), torch.float32),
    **{2: torch.uint8, 3: torch.int8, 6: torch.int32, 7: torch.int64, 9: torch.bool},
}


def _list(value: Any) -> Any:
    return value.tolist() if isinstance(value, Tensor) else value


def _torch_pads(pads: Sequence[int]) -> list[int]:
    half = len(pads) // 2
    return [pad for axis in reversed(range(half)) for pad in (pads[axis], pads[half + axis])]


def _window_pads(
    x: Tensor, kernel: Sequence[int], strides: Any, dilations: Any, pads: Any, auto_pad: str
) -> list[int]:
    if not auto_pad.startswith("SAME"):
        return list(pads or [0] * 4)
    totals = [
        max(0, (math.ceil(side / stride) - 1) * stride + (size - 1) * dilation + 1 - side)
        for side, size, stride, dilation in zip(
            x.shape[2:], kernel, strides, dilations, strict=True
        )
    ]
    less, more = [t // 2 for t in totals], [t - t // 2 for t in totals]
    return less + more if auto_pad == "SAME_UPPER" else more + less


def pad_window(
    x: Tensor,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (1, 1),
    dilations: Sequence[int] = (1, 1),
    pads: Any = None,
    auto_pad: str = "NOTSET",
) -> Tensor:
    """A convolution's padding, where it is uneven or follows from the input's size."""
    return F.pad(x, _torch_pads(_window_pads(x, kernel_shape, strides, dilations, pads, auto_pad)))


def _conv(x: Tensor, weight: Tensor, bias: Any = None, group: int = 1, **window: Any) -> Tensor:
    window["kernel_shape"] = weight.shape[2:]
    x = pad_window(x, **window)
    return F.conv2d(x, weight, bias, window.get("strides", 1), 0, window.get("dilations", 1), group)


def _max_pool(
    x: Tensor,
    kernel_shape: list[int],
    strides: Any = (1, 1),
    dilations: Any = (1, 1),
    pads: Any = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    **_: Any,
) -> Tensor:
    pads = _window_pads(x, kernel_shape, strides, dilations, pads, auto_pad)
    if pads[:2] != pads[2:]:
        x, pads = F.pad(x, _torch_pads(pads), value=-math.inf), [0, 0]
    return F.max_pool2d(x, kernel_shape, strides, pads[:2], dilations, bool(ceil_mode))


def _average_pool(
    x: Tensor,
    kernel_shape: list[int],
    strides: Any = (1, 1),
    pads: Any = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    **_: Any,
) -> Tensor:
    pads = _window_pads(x, kernel_shape, strides, (1, 1), pads, auto_pad)
    pool = functools.partial(
        F.avg_pool2d, kernel_size=kernel_shape, stride=strides, ceil_mode=bool(ceil_mode)
    )
    if pads[:2] == pads[2:]:
        return pool(x, padding=pads[:2], count_include_pad=bool(count_include_pad))
    means = pool(F.pad(x, _torch_pads(pads)))
    inside = pool(F.pad(torch.ones_like(x[:1, :1]), _torch_pads(pads)))
    return means if count_include_pad else means / inside


def _gemm(
    a: Tensor, b: Tensor, c: Any = 0, alpha: float = 1, beta: float = 1, **transposed: int
) -> Tensor:
    a, b = a.T if transposed.get("transA") else a, b.T if transposed.get("transB") else b
    return alpha * (a @ b) + (0 if c is None else beta * c)


def _layer_norm(
    x: Tensor, scale: Tensor, bias: Any = None, axis: int = -1, epsilon: float = 1e-5, **_: Any
) -> Tensor:
    return F.layer_norm(x, x.shape[axis:], scale, bias, epsilon)


def _reduce(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(
        x: Tensor, axes: Any = None, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Tensor:
        if not (axes := _list(axes)) and noop_with_empty_axes:
            return x
        return function(x, dim=axes or list(range(x.ndim)), keepdim=bool(keepdims))

    return reduce


def _divide(a: Tensor, b: Tensor) -> Tensor:
    # Integer pixels are carried as floats, but shapes are truly integers.
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


def _reshape(x: Tensor, shape: Any, allowzero: int = 0) -> Tensor:
    return x.reshape([s if s or allowzero else x.shape[i] for i, s in enumerate(_list(shape))])


def _unsqueeze(x: Tensor, axes: Any) -> Tensor:
    axes = torch.as_tensor(axes).flatten().tolist()
    return functools.reduce(torch.unsqueeze, sorted(a % (x.ndim + len(axes)) for a in axes), x)


def _split(x: Tensor, split: Any = None, axis: int = 0, num_outputs: int = 1) -> Sequence[Tensor]:
    return x.chunk(num_outputs, axis) if split is None else x.split(_list(split), axis)


def _slice(x: Tensor, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Tensor:
    starts = _list(starts)
    axes, steps = _list(axes) or range(len(starts)), _list(steps) or [1] * len(starts)
    for start, end, axis, step in zip(starts, _list(ends), axes, steps, strict=True):
        start, end, step = slice(start, end, step).indices(x.shape[axis])
        if step < 0:
            x, start, end = x.flip(axis), x.shape[axis] - 1 - start, x.shape[axis] - 1 - end
        x = x[(slice(None),) * (axis % x.ndim) + (slice(start, end, abs(step)),)]
    return x


def _pad(
    x: Tensor, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant"
) -> Tensor:
    pads, axes = _list(pads), _list(axes) or range(x.ndim)
    every = [0] * 2 * x.ndim
    for index, axis in enumerate(axes):
        every[axis % x.ndim], every[axis % x.ndim + x.ndim] = pads[index], pads[index + len(axes)]
    if mode == "constant":
        return F.pad(x, _torch_pads(every), value=0 if value is None else float(value))
    return F.pad(
        x, _torch_pads(every)[:4], {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
    )


def _resize(
    x: Tensor, _roi: Any, scales: Any, sizes: Any = None, mode: str = "nearest", **options: Any
) -> Tensor:
    if sizes is None:
        sizes = [int(s * k) for s, k in zip(x.shape[2:], _list(scales)[-2:], strict=True)]
    if mode == "nearest":
        return F.interpolate(x, _list(sizes)[-2:])
    return F.interpolate(
        x,
        _list(sizes)[-2:],
        mode=f"bi{mode}",
        align_corners=options.get("coordinate_transformation_mode") == "align_corners",
        antialias=bool(options.get("antialias")),
    )


def _constant_of_shape(shape: Tensor, value: Tensor | None = None) -> Tensor:
    value = torch.zeros(()) if value is None else value.reshape(())
    return value.to(shape.device).expand(shape.tolist())


def _fold(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda *inputs: functools.reduce(function, inputs)


SAME_NAME = (
    *("Abs", "Add", "Ceil", "Cos", "Erf", "Exp", "Floor", "Greater", "Less", "IsNaN", "Log"),
    *("MatMul", "Mul", "Neg", "Pow", "Reciprocal", "Relu", "Round", "Sigmoid", "Sign", "Sin"),
    *("Sqrt", "Sub", "Tanh", "Where"),
)
OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name.lower()) for name in SAME_NAME},
    "And": torch.logical_and,
    "AveragePool": _average_pool,
    "BatchNormalization": lambda x, scale, bias, mean, var, epsilon=1e-5, **_: F.batch_norm(
        x, mean, var, scale, bias, eps=epsilon
    ),
    "Cast": lambda x, to, **_: x.to(TYPES[to]),
    "CastLike": lambda x, like, **_: x.to(like.dtype),
    "Celu": lambda x, alpha=1.0: F.celu(x, alpha),
    "Clip": lambda x, min=None, max=None: x if min is None and max is None else x.clamp(min, max),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Constant": lambda **value: torch.as_tensor(*value.values()),
    "ConstantOfShape": _constant_of_shape,
    "Conv": _conv,
    "Div": _divide,
    "Dropout": lambda x, *_, **__: x,
    "Einsum": lambda *operands, equation: torch.einsum(equation, *operands),
    "Elu": lambda x, alpha=1.0: F.elu(x, alpha),
    "Equal": torch.eq,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: x[(slice(None),) * (axis % x.ndim) + (indices,)],
    "Gelu": lambda x, approximate="none": F.gelu(x, approximate=approximate),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean(list(range(2, x.ndim)), keepdim=True),
    "GlobalMaxPool": lambda x: x.amax(list(range(2, x.ndim)), keepdim=True),
    "GreaterOrEqual": torch.ge,
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: (alpha * x + beta).clamp(0, 1),
    "HardSwish": F.hardswish,
    "Identity": lambda x: x,
    "InstanceNormalization": lambda x, scale, bias, epsilon=1e-5: F.group_norm(
        x, x.shape[1], scale, bias, epsilon
    ),
    "LayerNormalization": _layer_norm,
    "LeakyRelu": lambda x, alpha=0.01: F.leaky_relu(x, alpha),
    "LessOrEqual": torch.le,
    "LogSoftmax": lambda x, axis=-1: x.log_softmax(axis),
    "LRN": lambda x, size, alpha=1e-4, beta=0.75, bias=1.0: F.local_response_norm(
        x, size, alpha, beta, bias
    ),
    "Max": _fold(torch.maximum),
    "MaxPool": _max_pool,
    "Min": _fold(torch.minimum),
    "Mish": F.mish,
    "Mod": lambda a, b, fmod=0: torch.fmod(a, b) if fmod else torch.remainder(a, b),
    "Not": torch.logical_not,
    "Or": torch.logical_or,
    "Pad": _pad,
    "PRelu": lambda x, slope: torch.where(x > 0, x, slope * x),
    "Range": lambda start, end, step: torch.arange(start, end, step, device=start.device),
    "ReduceL2": _reduce(torch.linalg.vector_norm),
    "ReduceMax": _reduce(torch.amax),
    "ReduceMean": _reduce(torch.mean),
    "ReduceMin": _reduce(torch.amin),
    "ReduceSum": _reduce(torch.sum),
    "Reshape": _reshape,
    "Resize": _resize,
    "Selu": lambda x, **_: F.selu(x),
    "Shape": lambda x, start=0, end=None: x.new_tensor(x.shape[start:end], dtype=torch.int64),
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis),
    "Softplus": F.softplus,
    "Split": _split,
    "Squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(_list(axes)),
    "Sum": _fold(torch.add),
    "Swish": lambda x, alpha=1.0: x * (alpha * x).sigmoid(),
    "Tile": lambda x, repeats: x.repeat(repeats.tolist()),
    "Transpose": lambda x, perm=None: x.permute(perm or list(reversed(range(x.ndim)))),
    "Unsqueeze": _unsqueeze,
}
