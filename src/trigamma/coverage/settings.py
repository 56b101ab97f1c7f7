"""The `coverage` section."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.blind import Blind
from trigamma.config.fields import Count, Positive, Settings, Share, by_effort
from trigamma.config.levels import whole_levels
from trigamma.config.names import Name
from trigamma.config.samples import Samples
from trigamma.data.dataset import Shape

USUAL_PASSES = {"quick": 2_000, "standard": 10_000, "thorough": 50_000}
PROFILE_IMAGES = 1_000
"""The most images from which k-multisection coverage takes each neuron's range."""
BLIND_MUTATORS = {
    name: {"method": name}
    for name in ("uniform", "brightness", "contrast", "blur", "jpeg", "stripes")
}
DEFAULT_MUTATORS = BLIND_MUTATORS | {"fgsm": {"method": "fgsm"}}


def _mutator(given: Any, info: ValidationInfo) -> Attack:
    attack = Attack.choose(given, info)
    if attack.weight is not None or attack.samples is not None:
        raise ValueError("a mutator is chosen by what it gains: remove `weight` and `samples`")
    if isinstance(attack, Blind) and isinstance(given, dict) and "draws" not in given:
        return attack.model_copy(update={"draws": 1})
    return attack


Mutator = Annotated[SerializeAsAny[Attack], BeforeValidator(_mutator)]


def is_random(mutator: Attack) -> bool:
    """Whether it makes its image without asking the model anything."""
    return isinstance(mutator, Blind) and mutator.draws == 1


class Grouping(Settings):
    """What measuring and generating must agree on."""

    group_size: Count = Field(
        1, description="The patent's batch: this many images' maps are summed into one."
    )


class Measures(Grouping):
    """How coverage is measured."""

    threshold: Share = Field(
        0.25, description="The scaled activation above which DeepXplore counts a neuron."
    )
    top_k: Count = Field(2, description="The k of top-k coverage.")
    sections: Count = Field(100, le=10_000, description="The k of k-multisection coverage.")


class Generation(Grouping):
    """How mutants are made and judged."""

    seeds: Samples = by_effort(200, 1_000, 5_000, "Test images that may be mutated, or `all`.")
    mutants: Count = by_effort(50, 200, 1_000, "The most mutants that are kept.")
    passes: Count | None = Field(
        None,
        description="The search's forward and backward passes. Default: 2,000, 10,000 or 50,000 "
        "by effort, falling in proportion to the image's side above 32 pixels.",
    )
    patience: Count = Field(5, description="Stop after this many rounds that find nothing new.")
    linf: Positive = Field(32 / 255, le=1, description="A mutant's largest change from its seed.")
    ssim: Share = Field(0.8, lt=1, description="A mutant's least SSIM with its seed. 0 allows any.")
    iou: Share = Field(0.5, gt=0, description="Boxes or masks disagree below this overlap.")
    least_area: Share = Field(
        0.001, le=0.1, description="A mask's class is compared if it has this share of the image."
    )
    mutators: dict[Name, Mutator] = Field(
        DEFAULT_MUTATORS,
        validate_default=True,
        min_length=1,
        description="Attack methods by name. A mapping given here replaces the default one.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if whole_levels(self.linf) < 1:
            raise ValueError("an `linf` under 1/255 cannot change an 8-bit image")
        if self.group_size > self.mutants:
            raise ValueError("mutants are kept in whole groups: raise `mutants` to `group_size`")
        return self

    def budget(self, usual: int, shape: Shape) -> int:
        """The passes that the search may spend."""
        return self.passes or round(usual / max(1, math.sqrt(shape[0] * shape[1]) / 32))


class CoverageSettings(Measures, Generation):
    """Coverage-driven testing."""

    @property
    def measures(self) -> Measures:
        """Without the settings of the search, whose change must not measure the test set again."""
        return self.only(Measures)

    @property
    def generation(self) -> Generation:
        """Without the settings of the other measures."""
        return self.only(Generation)
