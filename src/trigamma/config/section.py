"""A part of a config that can be turned off."""

from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, WrapSerializer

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
