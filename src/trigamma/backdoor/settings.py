"""The `backdoor` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from trigamma.backdoor.scan.settings import ScanSettings
from trigamma.backdoor.trigger import AnyTrigger, Poisoned, Trigger
from trigamma.config.fields import Settings, by_effort
from trigamma.config.metric import Metric
from trigamma.config.names import Name, check_distinct
from trigamma.config.samples import Samples
from trigamma.config.section import Section

Scenario = Literal["known", "probe", "scan", "implant"]
SCAN = "scan"
"""The name of the trigger that the scan recovers."""
DEFAULTS: dict[str | None, dict[str, Any]] = {
    "probe": {
        "probe-chequer": {"method": "badnets"},
        "probe-square": {"method": "badnets", "pattern": "white"},
        "probe-blended": {"method": "blended"},
        "probe-sig": {"method": "sig"},
        "probe-wanet": {"method": "wanet"},
    },
    # One of each family in Annex A.3.
    "implant": {
        "badnets": {"method": "badnets"},
        "optimized": {"method": "optimized"},
        "input-aware": {"method": "input_aware"},
    },
}


class BackdoorSettings(Settings):
    """Clause 5.5."""

    metric: Metric = Field("accuracy", description="F in formula 3.")
    samples: Samples = by_effort(2000, 10_000, "all", "The most test images in a trigger set.")
    known: dict[Name, AnyTrigger] = Field(
        {}, description="Triggers said to be in the delivered model."
    )
    probe: dict[Name, AnyTrigger] = Field(
        DEFAULTS["probe"],
        validate_default=True,
        description="Common triggers to try on the delivered model: true, false, or your own.",
    )
    scan: Annotated[
        Section[ScanSettings],
        Field(
            description="Search the delivered weights for a trigger: true, false, or its settings."
        ),
    ]
    implant: dict[Name, AnyTrigger] = Field(
        DEFAULTS["implant"],
        validate_default=True,
        description="Backdoors to plant in a copy, or false. A mapping replaces the default one.",
    )

    @field_validator("probe", "implant", mode="before", json_schema_input_type=Any)
    @classmethod
    def _switch(cls, given: Any, info: ValidationInfo) -> Any:
        if given is False:
            return {}
        return DEFAULTS[info.field_name] if given is True or given is None else given

    @model_validator(mode="after")
    def _check_triggers(self) -> Self:
        check_distinct([*self.known, *self.probe, *self.implant, *([SCAN] if self.scan else [])])
        for name, (scenario, trigger) in self.triggers().items():
            if fault := _fault(scenario, trigger):
                raise ValueError(f"{scenario}.{name} {fault}")
        return self

    def triggers(self) -> dict[str, tuple[Scenario, Trigger]]:
        """Every trigger that the config gives, by name, with its scenario."""
        scenarios: dict[Scenario, dict[str, Trigger]] = {
            "known": self.known,
            "probe": self.probe,
            "implant": self.implant,
        }
        return {name: (s, t) for s, named in scenarios.items() for name, t in named.items()}


def _fault(scenario: Scenario, trigger: Trigger) -> str | None:
    if scenario != "implant" and trigger.learns:
        return f"uses {trigger.method}, whose trigger is learnt; list it under `implant`"
    if scenario == "known" and "target" not in trigger.model_fields_set:
        return "needs the `target` class that the trigger leads to; without one, use `probe`"
    if scenario == "probe" and trigger.target:
        return "has a `target`, but a probe looks for one; list it under `known`"
    if scenario == "implant" and not trigger.rate:
        return "has a `rate` of 0, which plants nothing"
    if isinstance(trigger, Poisoned) and trigger.clean_label and trigger.target == "next":
        return "cannot keep its labels and be all-to-all; give `target` a class"
    return None
