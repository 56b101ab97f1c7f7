"""The base of every settings class, and the value types that they share.

Validation takes a context: `base`, the folder that relative paths start from, and `effort`.
Serialising with a `Digests` as the context replaces every file by the digest of its content, so
a setting that names a file is tracked without further code.
"""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)

from trigamma import references
from trigamma.digests import Digests

Effort = Literal["quick", "standard", "thorough"]
Base = TypeVar("Base", bound=BaseModel)


class WrittenFloat(float):
    """A YAML number that remembers its spelling, so that version 2.10 does not become 2.1."""

    text: str


def by_effort(quick: Any, standard: Any, thorough: Any, description: str) -> Any:
    """A field whose default follows the config's `effort`."""
    defaults = dict(zip(get_args(Effort), (quick, standard, thorough), strict=True))
    return Field(standard, description=description, json_schema_extra={"by_effort": {**defaults}})


class Settings(BaseModel):
    """Immutable settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _follow_effort(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        effort = (info.context or {}).get("effort", "standard")
        extras: dict[str, Any] = {k: f.json_schema_extra for k, f in cls.model_fields.items()}
        return {k: extra["by_effort"][effort] for k, extra in extras.items() if extra} | given

    def only(self, base: type[Base]) -> Base:
        """As one of its base classes, so that a change of any other setting reruns nothing."""
        return base.model_construct(**{key: getattr(self, key) for key in base.model_fields})


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true, false, yes or no")
    if not isinstance(value, str):
        return value
    numerator, slash, denominator = value.partition("/")
    try:
        return float(Fraction(numerator) / Fraction(denominator if slash else 1))
    except (ValueError, ZeroDivisionError, OverflowError):
        raise ValueError(f"'{value}' is not a number such as 0.03, 3e-2 or 8/255") from None


def _text(value: Any) -> Any:
    if isinstance(value, WrittenFloat):
        return value.text
    if isinstance(value, bool):
        raise ValueError("YAML reads a bare yes, no, on, off, true or false as a switch: quote it")
    return str(value) if isinstance(value, int) or hasattr(value, "isoformat") else value


def locate(path: Path | str, info: ValidationInfo) -> Path:
    """A path from a config, made absolute."""
    return (Path((info.context or {}).get("base", ".")) / Path(path).expanduser()).resolve()


def is_stored(info: ValidationInfo) -> bool:
    """Whether the settings come from an output folder, and their files may be long gone."""
    return bool((info.context or {}).get("stored"))


def existing(path: Path | str, info: ValidationInfo) -> Path:
    """A path from a config that must exist, made absolute."""
    found = locate(path, info)
    if not (is_stored(info) or found.exists()):
        raise ValueError(f"{found} does not exist (relative paths start at the config file)")
    return found


def locate_code(reference: str, info: ValidationInfo) -> str:
    """`FILE.py:name` with the file made absolute. `module:name` is left as it is."""
    location, name = references.split(reference)
    return f"{existing(location, info)}:{name}" if location.endswith(".py") else reference


def _dump_path(path: Path, info: SerializationInfo) -> str:
    return info.context.path(path) if isinstance(info.context, Digests) else str(path)


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_number)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_number)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Count = Annotated[int, Field(gt=0), BeforeValidator(_number)]
Index = Annotated[int, Field(ge=0), BeforeValidator(_number)]
Text = Annotated[str, BeforeValidator(_text)]
InputPath = Annotated[
    Path, BeforeValidator(_text), AfterValidator(existing), PlainSerializer(_dump_path)
]
