"""The settings that decide the scores: all of a config but `output` and `report`."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    WrapSerializer,
    model_validator,
)

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.config.data import DataSettings
from trigamma.config.fields import Count, Effort, Index, Settings
from trigamma.config.model import ModelSettings
from trigamma.poisoning.settings import PoisoningSettings
from trigamma.training.recipe import Finetuning, Recipe

T = TypeVar("T")


def _switch(given: Any) -> Any:
    return None if given is False else {} if given is True or given is None else given


Section = Annotated[
    T | None,
    BeforeValidator(_switch, json_schema_input_type=Any),
    WrapSerializer(lambda value, dump: False if value is None else dump(value)),
    Field(default_factory=dict, validate_default=True),
]
"""A test that runs with its defaults unless it is `false`."""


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

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.model.train and not self.data.train:
            raise ValueError("`model.train: true` needs `data.train`")
        return self

    @property
    def recipe(self) -> Recipe | None:
        """How the model is trained from new weights, if that is known."""
        return self.training or (Recipe() if self.model.train else None)
