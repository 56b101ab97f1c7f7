"""The settings that decide the scores: all of a config but `output` and `report`."""

from typing import Self

from pydantic import (
    Field,
    model_validator,
)

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.config.data import DataSettings
from trigamma.config.fields import Count, Effort, Index, Settings
from trigamma.config.model import ModelSettings
from trigamma.config.section import Section
from trigamma.coverage.settings import CoverageSettings
from trigamma.poisoning.settings import PoisoningSettings
from trigamma.training.recipe import Finetuning, Recipe


class Evaluation(Settings):
    """Everything that decides a score."""

    seed: Index = Field(0, description="Every random choice follows from it.")
    effort: Effort = Field("standard", description="Sets the seeds and each method's passes.")
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="Or cpu, cuda.")
    threads: Count = Field(
        1, description="torch threads in each job. It changes floating-point results slightly."
    )
    model: ModelSettings
    data: DataSettings
    training: Recipe | None = Field(None, description="Absent, only fine-tuning is tested.")
    finetuning: Finetuning = Field(default_factory=dict, validate_default=True)
    adversarial: Section[AdversarialSettings]
    poisoning: Section[PoisoningSettings]
    backdoor: Section[BackdoorSettings]
    coverage: Section[CoverageSettings]

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.model.train and not self.data.train:
            raise ValueError("`model.train: true` needs `data.train`")
        return self

    @property
    def recipe(self) -> Recipe | None:
        """How the model is trained from new weights, if that is known."""
        return self.training or (Recipe() if self.model.train else None)
