"""The settings that decide the scores: all of a config but `output` and `report`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.config.data import DataSettings
from trigamma.config.fields import Count, Effort, Index, Settings
from trigamma.config.model import ModelSettings
from trigamma.config.names import Name, check_distinct
from trigamma.config.section import Section
from trigamma.coverage.settings import BLIND_MUTATORS, CoverageSettings, is_random
from trigamma.hardening.measure import AnyMeasure, Measure, Remedy, Screen
from trigamma.poisoning.settings import PoisoningSettings
from trigamma.training.recipe import Finetuning, Recipe

CLASSIFIER_TESTS = ("adversarial", "poisoning", "backdoor")


class Retest(Settings):
    """Marks the evaluation of a hardened model, whose weights an earlier job has made."""

    half: bool
    """Whether the test images that the hardening could learn from are left out."""


class Evaluation(Settings):
    """Everything that decides a score."""

    seed: Index = Field(0, description="Every random choice follows from it.")
    effort: Effort = Field(
        "standard",
        description="Sets how many images are attacked, and how long each method searches.",
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|cuda(:\d+)?)$",
        description="`auto`, `cpu`, `cuda` or `cuda:N`.",
    )
    threads: Count = Field(
        1, description="torch threads in each job. It changes floating-point results slightly."
    )
    model: ModelSettings
    data: DataSettings
    training: Recipe | None = Field(
        None, description="How the model was trained. Without it, only fine-tuning is tested."
    )
    finetuning: Finetuning = Field(default_factory=dict, validate_default=True)
    adversarial: Section[AdversarialSettings]
    poisoning: Section[PoisoningSettings]
    backdoor: Section[BackdoorSettings]
    coverage: Section[CoverageSettings]
    hardening: Annotated[dict[Name, AnyMeasure], BeforeValidator(lambda given: given or {})] = (
        Field({}, description="Measures of clause 4 to apply, by name. Default: none.")
    )
    retest: SkipJsonSchema[Retest | None] = None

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

    @model_validator(mode="after")
    def _check_hardening(self) -> Self:
        check_distinct(self.hardening)
        for name, measure in self.hardening.items():
            if lack := self._lack(measure):
                raise ValueError(f"hardening.{name} needs {lack}")
        return self

    def _lack(self, measure: Measure) -> str | None:
        needs = {"`model.task: multiclass`": self.model.task == "multiclass"}
        if isinstance(measure, Screen):
            needs[f"the `{measure.against}` test"] = bool(getattr(self, measure.against))
        if isinstance(measure, Remedy):
            needs["a model that can be trained, not an exported one"] = not self.model.form.exported
            if measure.from_scratch:
                needs["`data.train`"] = bool(self.data.train)
                needs["a `training` recipe"] = bool(measure.training or self.recipe)
            if measure.needs_scan:
                needs["`backdoor.scan`"] = bool(self.backdoor and self.backdoor.scan)
            if measure.uses_mutants:
                needs["the `coverage` test"] = bool(self.coverage)
        return next((need for need, met in needs.items() if not met), None)

    @property
    def makes_weights(self) -> bool:
        """Whether the weights under test are in the output folder, and not the config's."""
        return self.model.train or self.retest is not None

    @property
    def recipe(self) -> Recipe | None:
        """How the model is trained from new weights, if that is known."""
        if self.retest:
            return None
        return self.training or (Recipe() if self.model.train else None)
