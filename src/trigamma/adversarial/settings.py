"""The `adversarial` section."""

from typing import Self

from pydantic import Field, model_validator

from trigamma.adversarial.attack import AnyAttack
from trigamma.adversarial.curve_settings import Curve
from trigamma.adversarial.suite import DEFAULT_SUITE
from trigamma.adversarial.weights import check_stated
from trigamma.config.fields import Count, Settings
from trigamma.config.model import ModelSource
from trigamma.config.names import Name, check_distinct
from trigamma.config.samples import Samples
from trigamma.config.section import Section

USUAL_SAMPLES = {"quick": 100, "standard": 500, "thorough": 2000}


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
    curve: Section[Curve]
    transfer: dict[Name, ModelSource] = Field(
        {}, description="Other models, each as in `model`, that also judge every attack's images."
    )
    shards: Count = Field(1, description="Jobs that each attack's seeds are spread over.")

    @model_validator(mode="after")
    def _check_attacks(self) -> Self:
        if not self.attacks:
            raise ValueError("`attacks` is empty; write `adversarial: false` to leave the test out")
        check_distinct(self.attacks)
        check_distinct(self.transfer)
        check_stated(self.attacks)
        if any(source.train for source in self.transfer.values()):
            raise ValueError("a model under `transfer` needs its `weights`, not `train: true`")
        return self
