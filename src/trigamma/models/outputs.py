"""From whatever a network returns to N × K logits."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from trigamma.errors import InputError

SQUASHES = {
    *("softmax", "log_softmax", "special_softmax", "special_log_softmax"),
    *("sigmoid", "sigmoid_", "log_sigmoid", "special_expit"),
}
USUAL_NAMES = ("logits", "scores", "probabilities", "probs", "output", "out")


class Squashed(NamedTuple):
    """An exported graph's output, and the input of its last softmax or sigmoid."""

    output: Tensor
    before: Tensor


class _Watch(TorchFunctionMode):
    """Keeps the inputs of the last few softmax and sigmoid calls."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs: deque[Tensor] = deque(maxlen=3)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if (name := getattr(func, "__name__", "")) in SQUASHES:
            given = args[0] if args else kwargs["input"]
            self.inputs.append(given.clone() if name.endswith("_") else given)
        return func(*args, **kwargs)


@dataclass
class Reader:
    """Runs a network and reads its scores.

    Probabilities round to 0 and 1, where their gradient vanishes and the model would seem robust.
    So where the output proves to be a softmax or sigmoid of some tensor, that tensor is used.
    """

    multilabel: bool = False
    thresholds: Sequence[float] | None = None
    key: int | str | None = None
    probabilities: bool = False
    _gives_logits: set[bool] = field(default_factory=set)
    """The values of `training` under which the network was seen to need no watching."""

    def __call__(self, network: Callable[[Tensor], Any], inputs: Tensor, training: bool) -> Tensor:
        """Logits. Thresholds are no part of training, so they shift only evaluation scores."""
        if training in self._gives_logits:
            scores = self._table(network(inputs), len(inputs))
        else:
            with _Watch() as watch:
                returned = network(inputs)
            if isinstance(returned, Squashed):
                watch.inputs.append(returned.before)
                returned = returned.output
            output = self._table(returned, len(inputs))
            scores = self._unsquash(output, watch.inputs)
            if scores is output and output.isfinite().all():
                self._gives_logits.add(training)
        scores = scores.float()
        if self.thresholds and not training:
            scores = scores - self._shift(scores)
        if scores.shape[1] == 1 and not self.multilabel:
            return torch.cat([-scores, scores], 1) / 2
        return scores

    def _table(self, returned: Any, count: int) -> Tensor:
        if isinstance(returned, Mapping | tuple | list):
            if hasattr(returned, "_asdict"):
                returned = returned._asdict()
            entries = returned if isinstance(returned, Mapping) else dict(enumerate(returned))
            usable = {name: _holds_scores(value, count) for name, value in entries.items()}
            returned = entries[choose_output(usable, self.key)]
        if not _holds_scores(returned, count):
            found = type(returned).__name__
            if isinstance(returned, Tensor):
                found = f"a {returned.dtype} tensor of shape {list(returned.shape)}"
            raise InputError(
                f"for {count} images the model returns {found}, but a classifier should return a "
                "tensor with a row of floating-point class scores for each image"
            )
        return returned.reshape(count, -1)

    def _unsquash(self, output: Tensor, candidates: Sequence[Tensor]) -> Tensor:
        independent = self.multilabel or output.shape[1] == 1
        slack = 16 * torch.finfo(output.dtype).eps
        scores = output
        for candidate in reversed(candidates):
            if candidate.numel() != output.numel():
                continue
            before = candidate.reshape(output.shape)
            if _is(scores, before.detach().sigmoid(), slack):
                if independent:
                    return before
                scores = before
            elif _is(scores, before.detach().softmax(1), slack):
                if independent:
                    return before.float().softmax(1).logit(eps=1e-7)
                scores = before
        if scores is not output:
            return scores
        if independent:
            return output.float().logit(eps=1e-7) if self.probabilities else output
        normalised = (output >= 0).all() and ((output.sum(1) - 1).abs() <= 8 * slack).all()
        if self.probabilities or normalised:
            return output.float().clamp_min(torch.finfo().tiny).log()
        return output

    def _shift(self, scores: Tensor) -> Tensor:
        assert self.thresholds
        outputs = scores.shape[1]
        if outputs > 1 and not self.multilabel:
            raise InputError(
                f"model.thresholds: a model with {outputs} outputs predicts its highest score. "
                "Remove `thresholds`, or set `task: multilabel`"
            )
        if len(self.thresholds) not in (1, outputs):
            raise InputError(
                f"model.thresholds has {len(self.thresholds)} values, but the model has {outputs} "
                "outputs: give one value, or one for each"
            )
        return scores.new_tensor(self.thresholds).logit()


def choose_output(usable: Mapping[Any, bool], key: int | str | None) -> Any:
    """The name of the output with the scores, given whether each could hold them."""
    names = list(usable)
    if key is None:
        found = [name for name in (*USUAL_NAMES, *names) if usable.get(name)]
    else:
        found = names[key : key + 1] if isinstance(key, int) else [n for n in names if n == key]
    if not found:
        wanted = "a row of class scores for each image" if key is None else f"`output_key: {key}`"
        raise InputError(f"none of the model's outputs ({', '.join(map(str, names))}) is {wanted}")
    return found[0]


def _holds_scores(value: object, count: int) -> bool:
    if not isinstance(value, Tensor) or not value.is_floating_point():
        return False
    # `.squeeze()` in a network drops the batch of a single image.
    sides = [side for side in value.shape if side != 1]
    return len(sides) <= 1 if count == 1 else sides[:1] == [count] and len(sides) <= 2


def _is(output: Tensor, probabilities: Tensor, slack: float) -> bool:
    """Whether an output is these probabilities, or their logarithm."""
    output = output.detach()
    return any(((form - probabilities).abs() <= slack).all() for form in (output, output.exp()))
