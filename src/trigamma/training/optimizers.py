"""torch's fused optimiser kernels, without `torch.optim`'s classes.

Building one of those imports the compiler stack, which costs every job seconds.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from trigamma.training.recipe import Recipe


class Optimizer(ABC):
    """Updates tensors from their `.grad`. A schedule sets `lr` between steps."""

    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        self.params = [p for p in params if p.requires_grad]
        self.lr = lr
        self.weight_decay = weight_decay
        self.state: dict[str, list[Tensor]] = {}
        """One tensor for each parameter, under each name."""

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        used = [(i, p, p.grad) for i, p in enumerate(self.params) if p.grad is not None]
        state = {name: [values[i] for i, _, _ in used] for name, values in self.state.items()}
        self._update([p for _, p, _ in used], [grad for _, _, grad in used], state)
        for p in self.params:
            p.grad = None

    @abstractmethod
    def _update(
        self, params: list[Tensor], grads: list[Tensor], state: dict[str, list[Tensor]]
    ) -> None: ...


class Adam(Optimizer):
    """Adam, or AdamW where weight decay is `decoupled`."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float,
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0.0,
        decoupled: bool = False,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.betas = betas
        self.decoupled = decoupled
        self.state = {
            "mean": [torch.zeros_like(p) for p in self.params],
            "square": [torch.zeros_like(p) for p in self.params],
            "steps": [torch.zeros((), device=p.device) for p in self.params],
        }

    def _update(
        self, params: list[Tensor], grads: list[Tensor], state: dict[str, list[Tensor]]
    ) -> None:
        adam(
            params,
            grads,
            state["mean"],
            state["square"],
            [],
            state["steps"],
            fused=True,
            decoupled_weight_decay=self.decoupled,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=self.lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )


class SGD(Optimizer):
    """Stochastic gradient descent with momentum."""

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.momentum = momentum
        self.nesterov = nesterov
        self.state = {"velocity": [torch.zeros_like(p) for p in self.params]}

    def _update(
        self, params: list[Tensor], grads: list[Tensor], state: dict[str, list[Tensor]]
    ) -> None:
        sgd(
            params,
            grads,
            [*state["velocity"]] if self.momentum else [None] * len(params),
            fused=True,
            weight_decay=self.weight_decay,
            momentum=self.momentum,
            lr=self.lr,
            dampening=0.0,
            nesterov=self.nesterov,
            maximize=False,
        )


def optimizer_of(params: Iterable[Tensor], recipe: Recipe) -> Optimizer:
    """The optimiser that a recipe names."""
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer in ("sgd", "nesterov"):
        return SGD(params, rate, recipe.momentum, decay, nesterov=recipe.optimizer == "nesterov")
    return Adam(params, rate, (recipe.momentum, 0.999), decay, recipe.optimizer == "adamw")
