"""Adversarial training."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from trigamma.adversarial.budget import Budget, check_epsilon, default_epsilon
from trigamma.config.fields import Count, Positive
from trigamma.hardening.measure import Materials, Remedy
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier
    from trigamma.training.trainer import Log


class AdversarialTraining(Remedy):
    """Wong et al. (ICLR 2020), Madry et al. (ICLR 2018), or Zhang et al. (ICML 2019)."""

    clause = "4.1 c, 4.2 a"
    title = Phrase("Adversarial training", "对抗训练")
    description = Phrase(
        "Training goes on from the delivered weights, on attack images made anew for each batch: "
        "by one step from a random start (fast; Wong et al., 2020), by several (pgd; Madry et al., "
        "2018), or beside the clean images (trades; Zhang et al., 2019). Fast training changes to "
        "pgd if the model learns to resist only single steps.",
        "在原模型权重的基础上继续训练，每批重新生成攻击样本：从随机起点单步生成（fast；Wong 等，"
        "2020）、"
        "多步生成（pgd；Madry 等，2018），或与正常样本联合训练（trades；Zhang 等，2019）。"
        "若模型仅学会抵抗单步攻击，fast 将自动改为 pgd。",
    )

    variant: Literal["fast", "pgd", "trades"] = Field("fast", description="How images are made.")
    norm: Literal["linf", "l2"] = Field("linf", description="The norm of the budget.")
    epsilon: Positive | None = Field(None, description="Default: as for an attack.")
    overshoot: Positive = Field(
        1.25, description="Training uses this multiple of `epsilon`, as its attacks are brief."
    )
    steps: Count = Field(7, description="For `pgd` and `trades`, and for `fast` once it collapses.")
    beta: Positive = Field(6, description="For `trades`: the weight of robustness.")
    coverage_samples: bool = Field(
        False,
        description="Also train on the mutants that coverage testing kept. Only those of one half "
        "of the test set are used, and the retest then runs on the other half.",
    )

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.epsilon is not None:
            check_epsilon(self.norm, self.epsilon)
        return self

    @property
    def uses_mutants(self) -> bool:
        return self.coverage_samples

    def passes(self) -> float:
        return {"fast": 6, "pgd": 3 + 2 * self.steps, "trades": 7 + 2 * self.steps}[self.variant]

    def harden(self, given: Materials) -> tuple[Classifier, Log]:
        from trigamma.adversarial.balls import ball_of
        from trigamma.hardening.robust_losses import Fast, madry, trades

        shape = given.data.shape
        budget = Budget.of(self.norm, self.epsilon or default_epsilon(self.norm, shape))
        ball = ball_of(Budget.of(self.norm, budget.epsilon * self.overshoot), shape)
        if self.variant == "pgd":
            return given.train(madry(ball, self.steps))
        if self.variant == "trades":
            return given.train(trades(ball, self.steps, self.beta))
        fast = Fast(ball, self.steps)
        model, log = given.train(fast)
        if fast.collapsed_at is not None:
            log = [row | {"collapsed_at_step": fast.collapsed_at} for row in log]
        return model, log
