"""A number of images, or all of them."""

from typing import Annotated, Any, Literal

from pydantic import PlainValidator


def _check(value: Any) -> Any:
    value = int(value) if isinstance(value, str) and value.isdecimal() else value
    if value == "all" or (type(value) is int and value > 0):
        return value
    raise ValueError(f"should be a positive whole number or `all`, not {value!r}")


Samples = Annotated[
    int | Literal["all"], PlainValidator(_check, json_schema_input_type=int | Literal["all"])
]
