"""The model under test, as a job is told of it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from trigamma.config.fields import Settings
from trigamma.config.model import ModelSource

if TYPE_CHECKING:
    import torch

    from trigamma.models.classifier import Classifier


class Subject(Settings):
    """A model, and where it computes. torch is imported only once it is opened."""

    source: ModelSource
    device: str
    threads: int

    def open(self, weights: Path | None = None) -> Classifier:
        """The delivered model, or the architecture with weights that an earlier job trained."""
        from trigamma.models.load import load_classifier

        return load_classifier(self.source, self._claim(), weights)

    def fresh(self, seed: int) -> Classifier:
        """The architecture with new weights."""
        import torch

        from trigamma.models.load import fresh_classifier

        torch.manual_seed(seed)
        return fresh_classifier(self.source, self._claim()).eval()

    def _claim(self) -> torch.device:
        from trigamma.models import gpus, hardware

        hardware.take_over(self.threads)
        return gpus.claim(hardware.choose_device(self.device))
