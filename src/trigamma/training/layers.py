"""A network's last layer, the features that it reads, and the layers that a recipe freezes."""

from contextlib import ExitStack
from fnmatch import fnmatchcase

import torch
from torch import Tensor, nn

from trigamma.data.dataset import Pixels
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_tensor
from trigamma.training.recipe import Recipe


class Head:
    """The last layer with weights that a model's scores depend on."""

    def __init__(self, model: Classifier, examples: Pixels) -> None:
        self.model = model
        called: list[tuple[nn.Module, Tensor]] = []

        def note(module: nn.Module, _inputs: object, output: object) -> None:
            if isinstance(output, Tensor):
                called.append((module, output))

        with ExitStack() as hooks, torch.enable_grad():
            for module in model.network.modules():
                # A parent that holds a stray weight, such as a temperature, is not a layer.
                if any(True for _ in module.parameters()) and _is_layer(module):
                    hooks.enter_context(module.register_forward_hook(note))
            scores = model(to_tensor(examples[:2], model.device).float().requires_grad_())
            used = (module for module, output in reversed(called) if _feeds(output, scores))
            self.layer = next(used, called[-1][0] if called else model.network)
        output = next((out for module, out in reversed(called) if module is self.layer), None)
        linear = output if isinstance(self.layer, nn.Linear) else None
        self.is_linear = linear is not None and torch.equal(linear, scores)
        """Whether the scores are this layer's output, and it a plain linear one."""
        self._is_binary = linear is not None and torch.equal(linear, 2 * scores[:, 1:])

    def as_matrix(self) -> Tensor | None:
        """(D + 1) × K in double precision, the bias last, if the scores are linear in features."""
        if not (self.is_linear or self._is_binary):
            return None
        assert isinstance(self.layer, nn.Linear)
        weight, bias = self.layer.weight, self.layer.bias
        matrix = torch.vstack([weight.T, weight.new_zeros(len(weight)) if bias is None else bias])
        return (
            (torch.hstack([-matrix, matrix]) / 2 if self._is_binary else matrix).detach().double()
        )

    def features(self, levels: Tensor) -> Tensor:
        """N × D: what the layer reads, with gradients."""
        seen: list[Tensor] = []
        with self.layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            self.model(levels)
        return seen[-1].reshape(len(levels), -1)

    @torch.no_grad()
    def features_of(self, pixels: Pixels) -> Tensor:
        """The features of stored images."""
        size = pixel_batch(pixels.shape[1:], self.model.device)
        parts = (pixels[start : start + size] for start in range(0, len(pixels), size))
        return torch.cat([self.features(to_tensor(part, self.model.device)) for part in parts])


def _is_layer(module: nn.Module) -> bool:
    return all(name == "parametrizations" for name, _ in module.named_children())


def _feeds(output: Tensor, scores: Tensor) -> bool:
    """False of a second head, such as an embedding's, that is computed after the scores."""
    if not (output.requires_grad and scores.requires_grad):
        return False
    found = torch.autograd.grad(scores.sum(), output, retain_graph=True, allow_unused=True)
    return found[0] is not None


def unfreeze(model: Classifier, recipe: Recipe, examples: Pixels) -> None:
    """Put into training mode, and give gradients to, all that the recipe does not freeze."""
    network = model.network
    if recipe.frozen == "features":
        head = Head(model.eval().requires_grad_(False), examples)
        model.train()
        network.eval()
        head.layer.train().requires_grad_(True)
        return
    model.train().requires_grad_(True)
    parts: dict[str, nn.Module | Tensor] = dict(network.named_modules())
    parts |= dict(network.named_parameters())
    for pattern in recipe.frozen or []:
        matches = [part for name, part in parts.items() if fnmatchcase(name, pattern)]
        if not matches:
            names = ", ".join(name for name, _ in network.named_children())
            raise InputError(f"frozen: the model has no layer '{pattern}'; its parts are {names}")
        for part in matches:
            (part.eval() if isinstance(part, nn.Module) else part).requires_grad_(False)
    if not any(p.requires_grad for p in model.parameters()):
        raise InputError("frozen: no layer is left to learn; write `features` to keep the last")
