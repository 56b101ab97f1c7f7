"""From a YAML file to settings, or to one message that lists what is wrong with it."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from trigamma.config.fields import Settings, WrittenFloat
from trigamma.errors import InputError


class _Loader(yaml.SafeLoader):
    def construct_written_float(self, node: yaml.ScalarNode) -> WrittenFloat:
        number = WrittenFloat(self.construct_yaml_float(node))
        number.text = node.value
        return number

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads 010 as eight and 1:30 as ninety. Such values stay as they are written."""
        number = self.construct_yaml_int(node)
        return number if str(number) == node.value else node.value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """YAML would let a second attack of the same name replace the first without a word."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_written_float)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a config file."""
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _Loader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold at least the sections `model` and `data`")
    return content


def explain(error: ValidationError, where: object) -> InputError:
    """A line for each faulty key."""
    lines = dict.fromkeys(_explain_one(detail) for detail in error.errors())
    return InputError(f"{where}:\n" + "\n".join(f"  {line}" for line in lines))


def _explain_one(detail: ErrorDetails) -> str:
    key = ".".join(str(part) for part in detail["loc"] if part != "[key]")
    if detail["type"] == "extra_forbidden":
        written = str(detail["loc"][-1])
        close = difflib.get_close_matches(written, _keys_under(Settings) - {written}, n=1)
        return f"{key}: unknown key" + (f"; did you mean `{close[0]}`?" if close else " here")
    if detail["type"] == "missing":
        return f"{key}: is required"
    if detail["type"] == "value_error":
        message = str(detail["ctx"]["error"])
    elif detail["type"] in ("model_type", "dict_type"):
        message = f"should be a mapping of keys to values, not {detail['input']!r}"
    else:
        message = f"{detail['msg'].removeprefix('Input ')}, not {detail['input']!r}"
    return f"{key}: {message}" if key else message


def _keys_under(settings: type[Settings]) -> set[str]:
    return set(settings.model_fields).union(*map(_keys_under, settings.__subclasses__()))
