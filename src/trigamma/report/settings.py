"""The `report` section."""

from typing import Literal

from pydantic import Field

from trigamma.config.fields import Settings

Language = Literal["zh", "en"]
Format = Literal["html"]


class ReportSettings(Settings):
    """Clause 5.6."""

    languages: list[Language] = Field(["zh", "en"], min_length=1, description="A report in each.")
    formats: list[Format] = Field(["html"], min_length=1, description="A file in each.")
