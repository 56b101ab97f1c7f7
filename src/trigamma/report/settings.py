"""The `report` and `thresholds` sections. A change to either reruns only the report."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from trigamma.config.fields import Settings, Share, Text
from trigamma.config.names import Name
from trigamma.phrases import Phrase

Language = Literal["zh", "en"]
Format = Literal["html", "docx", "pdf"]


class Wording(Settings):
    """A user's text in either language or both."""

    zh: Text | None = None
    en: Text | None = None

    def phrase(self, otherwise: str | None = None) -> Phrase:
        """A language that is not given takes `otherwise`, or else the other language."""
        otherwise = otherwise or self.en or self.zh or ""
        return Phrase(self.en or otherwise, self.zh or otherwise)


def _in_both(given: Any) -> Any:
    return given if isinstance(given, dict | Wording) else {"zh": given, "en": given}


Bilingual = Annotated[Wording, BeforeValidator(_in_both, json_schema_input_type=Text | Wording)]


class ReportSettings(Settings):
    """Clause 5.6. A laboratory's field that is not given is left blank, to be filled in."""

    languages: list[Language] = Field(["zh", "en"], min_length=1, description="A report in each.")
    formats: list[Format] = Field(["html", "docx"], min_length=1, description="A file in each.")
    number: Text | None = Field(None, description="The report's number, shown on every page.")
    laboratory: Bilingual | None = Field(None, description="Who tested.")
    customer: Bilingual | None = Field(None, description="Who asked for the test.")
    received: Text | None = Field(None, description="The date on which the model was received.")
    tested: Text | None = Field(None, description="Default: the days on which the jobs ran.")
    issued: Text | None = Field(None, description="The date of issue.")
    model_description: Bilingual | None = Field(
        None, description="`model.description` in another language, as in {zh: …}."
    )
    data_description: Bilingual | None = Field(None, description="Likewise `data.description`.")


class Thresholds(Settings):
    """The least that each score of the delivered model may be. The standard sets none."""

    clean_accuracy: Share | None = Field(None, description="On the test set.")
    worst_case: Share | None = Field(
        None,
        validation_alias=AliasChoices("worst_case", "adversarial"),
        description="The share of seeds that resist every attack. Prefer it to `gamma1`.",
    )
    gamma1: Share | None = Field(None, description="Weak attacks can pad it.")
    attacks: dict[Name, Share] = Field({}, description="Resistance to single attacks, by name.")
    gamma2: Share | None = Field(None, description="The lowest valid γ2.")
    gamma3: Share | None = Field(None, description="Of each trigger tried on the delivered model.")
    triggers: dict[Name, Share] = Field({}, description="γ3 by name, of an implant too.")
    coverage: Share | None = Field(None, description="Principal-mode, with the mutants.")
    clean_scan: bool = Field(False, description="Whether the scan must find nothing suspicious.")
    bound: Literal["estimate", "lower"] = Field(
        "estimate", description="`lower` judges the lower end of each 95% interval."
    )
