"""The `adversarial` section."""

from typing import Self

from pydantic import Field, model_validator

from trigamma.adversarial.attack import AnyAttack
from trigamma.adversarial.weights import check_stated
from trigamma.config.fields import Settings
from trigamma.config.names import Name, check_distinct
from trigamma.config.samples import Samples

USUAL_SAMPLES = {"quick": 100, "standard": 500, "thorough": 2000}
DEFAULT_SUITE = {
    "uniform": {"method": "uniform"},
    "fgsm": {"method": "fgsm"},
    "pgd": {"method": "pgd"},
    "pgd-l2": {"method": "pgd", "norm": "l2"},
}


class AdversarialSettings(Settings):
    """Clause 5.3."""

    samples: Samples | None = Field(
        None,
        description="Seeds to attack, or `all`. Default: 100, 500 or 2,000 by effort, or one "
        "for each class if that is more.",
    )
    attacks: dict[Name, AnyAttack] = Field(
        DEFAULT_SUITE,
        validate_default=True,
        description="Attacks by name. A mapping given here replaces the default suite.",
    )

    @model_validator(mode="after")
    def _check_attacks(self) -> Self:
        if not self.attacks:
            raise ValueError("`attacks` is empty; write `adversarial: false` to leave the test out")
        check_distinct(self.attacks)
        check_stated(self.attacks)
        return self
