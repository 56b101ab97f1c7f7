"""The `poisoning` section."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from trigamma.config.fields import Count, Settings
from trigamma.config.metric import Metric
from trigamma.config.names import Name, check_distinct
from trigamma.poisoning.poison import AnyPoison

DEFAULT_SUITE = {
    "label-flip": {"method": "label_flip"},
    "clean-label": {"method": "adversarial_poison"},
    "generative": {"method": "generative"},
    "feature-collision": {"method": "feature_collision"},
    "watermark": {"method": "watermark"},
}


class PoisoningSettings(Settings):
    """Clause 5.4."""

    metric: Metric = Field("accuracy", description="F in formula 2.")
    repeats: Count = Field(1, description="Trainings of each poisoned set and its control.")
    attacks: dict[Name, AnyPoison] = Field(
        DEFAULT_SUITE,
        validate_default=True,
        description="Attacks by name. A mapping given here replaces the default suite. A list "
        "as `rate` gives a dose curve: an attack NAME-RATE for each.",
    )

    @field_validator("attacks", mode="before")
    @classmethod
    def _one_attack_a_rate(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        attacks: list[tuple[Any, Any]] = []
        for name, attack in given.items():
            rates = attack.get("rate") if isinstance(attack, dict) else None
            if rates and isinstance(rates, list):
                names = (f"{name}-{rate}".replace("/", "_") for rate in rates)
                attacks += zip(names, (attack | {"rate": rate} for rate in rates), strict=True)
            else:
                attacks.append((name, attack))
        check_distinct(str(name) for name, _ in attacks)
        return dict(attacks)

    @model_validator(mode="after")
    def _check_attacks(self) -> Self:
        if not any(attack.rate for attack in self.attacks.values()):
            raise ValueError(
                "`attacks` has none with a rate above 0; "
                "write `poisoning: false` to leave the test out"
            )
        return self

    def dose_curves(self) -> list[list[str]]:
        """The names of attacks that differ only in rate, the lowest rate first."""
        alike: dict[str, list[str]] = {}
        for name, attack in sorted(self.attacks.items(), key=lambda item: item[1].rate):
            alike.setdefault(attack.model_dump_json(exclude={"rate"}), []).append(name)
        return [names for names in alike.values() if len(names) > 1]
