"""The `backdoor` section."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trigamma.backdoor.trigger import AnyTrigger, Trigger
from trigamma.config.fields import Settings
from trigamma.config.metric import Metric
from trigamma.config.names import Name, check_distinct

Scenario = Literal["known", "probe", "scan", "implant"]
DEFAULT_IMPLANTS = {"badnets": {"method": "badnets"}}


class BackdoorSettings(Settings):
    """Clause 5.5."""

    metric: Metric = Field("accuracy", description="F in formula 3.")
    known: dict[Name, AnyTrigger] = Field(
        {}, description="Triggers said to be in the delivered model."
    )
    implant: dict[Name, AnyTrigger] = Field(
        DEFAULT_IMPLANTS,
        validate_default=True,
        description="Backdoors to plant in a copy, or false. A mapping replaces the default one.",
    )

    @field_validator("implant", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return (DEFAULT_IMPLANTS if given else {}) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _check_triggers(self) -> Self:
        check_distinct([*self.known, *self.implant])
        for name, trigger in self.known.items():
            if "target" not in trigger.model_fields_set:
                raise ValueError(f"known.{name} needs the `target` class that the trigger leads to")
        return self

    def triggers(self) -> dict[str, tuple[Scenario, Trigger]]:
        """Every trigger by name, with its scenario."""
        scenarios: dict[Scenario, dict[str, Trigger]] = {
            "known": self.known,
            "implant": self.implant,
        }
        return {name: (s, t) for s, named in scenarios.items() for name, t in named.items()}
