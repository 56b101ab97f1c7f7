"""The settings that decide the scores: all of a config but `output` and `report`."""

from typing import Any, Self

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
from trigamma.coverage.settings import BLIND_MUTATORS, CoverageSettings, is_random
from trigamma.poisoning.settings import PoisoningSettings
from trigamma.training.recipe import Finetuning, Recipe

CLASSIFIER_TESTS = ("adversarial", "poisoning", "backdoor")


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

    @model_validator(mode="before")
    @classmethod
    def _follow_task(cls, given: Any) -> Any:
        """A detector or a segmenter gets only coverage, with mutators that need no class scores."""
        model = given.get("model") if isinstance(given, dict) else None
        if not isinstance(model, dict) or model.get("task") not in ("detection", "segmentation"):
            return given
        coverage = {} if given.get("coverage") in (None, True) else given["coverage"]
        if isinstance(coverage, dict):
            coverage = {"mutators": BLIND_MUTATORS} | coverage
        return dict.fromkeys(CLASSIFIER_TESTS, False) | given | {"coverage": coverage}

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if self.model.classifies:
            return self
        task = f"`model.task: {self.model.task}`"
        for section in (*CLASSIFIER_TESTS, "hardening"):
            if getattr(self, section, None):
                raise ValueError(f"`{section}` does not apply to {task}; remove it")
        if self.model.expected_accuracy is not None:
            raise ValueError(f"no accuracy is measured for {task}; remove `expected_accuracy`")
        if not self.coverage:
            raise ValueError(f"coverage is the only test for {task}; remove `coverage: false`")
        for name, mutator in self.coverage.mutators.items():
            if not is_random(mutator):
                raise ValueError(
                    f"coverage.mutators.{name} needs class scores, which {task} does not give; "
                    "use noise and interference methods, without `draws`"
                )
        return self

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.model.train and not self.data.train:
            raise ValueError("`model.train: true` needs `data.train`")
        return self

    @property
    def recipe(self) -> Recipe | None:
        """How the model is trained from new weights, if that is known."""
        return self.training or (Recipe() if self.model.train else None)
