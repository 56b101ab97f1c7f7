"""Unlearning the triggers that can be recovered from a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trigamma.config.fields import Count, by_effort
from trigamma.errors import InputError
from trigamma.hardening.measure import Materials
from trigamma.hardening.repair import Repair
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier
    from trigamma.training.trainer import Log


class Unlearning(Repair):
    """Neural Cleanse's patching (Wang et al., S&P 2019), against triggers that keep adapting."""

    needs_scan = True
    title = Phrase("Unlearning", "触发器遗忘")
    description = Phrase(
        "The model learns to answer clean images as before when the scan's trigger is on them. "
        "One recovered trigger is not the whole backdoor, so further triggers for the same class, "
        "and for any content where the patch lies, are searched for while it learns.",
        "训练模型在正常样本叠加扫描还原的触发器后仍给出原有结果。单个还原的触发器并非后门的全部，"
        "因此训练中持续搜索指向同一类别的其他触发器，以及图块所在区域内的任意内容。",
    )

    rounds: Count = by_effort(2, 4, 8, "Each searches for triggers anew, and then trains.")

    def passes(self) -> float:
        return 5 * self.rounds

    def harden(self, given: Materials) -> tuple[Classifier, Log]:
        from trigamma.hardening.forgetting import forget

        if not given.recovered:
            raise InputError("unlearning needs the scan's triggers, but the scan could not run")
        return forget(given, given.recovered[0], self.rounds)
