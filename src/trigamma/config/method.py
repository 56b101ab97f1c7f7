"""What attacks, poisons and triggers have in common: a file that holds settings and code."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, SerializationInfo, ValidationInfo, field_serializer

from trigamma import references
from trigamma.config.fields import Settings, locate_code
from trigamma.digests import Digests
from trigamma.phrases import Phrase


class Method(Settings):
    """A method's settings. A subclass adds its parameters as fields, and its code as methods."""

    package: ClassVar[str]
    """Where the built-in methods of this kind are, one to a module."""
    title: ClassVar[Phrase]
    description: ClassVar[Phrase]
    """What the report says that the method does, with its source."""

    method: str = Field(description="A built-in method, or your own as FILE.py:Class.")

    @field_serializer("method")
    def _dump_method(self, method: str, info: SerializationInfo) -> str:
        if not isinstance(info.context, Digests):
            return method
        return f"{method.rpartition(':')[2]}@{info.context.code(Path(inspect.getfile(type(self))))}"

    @classmethod
    @cache
    def names(cls) -> list[str]:
        """The built-in methods of this kind."""
        return [module.name for module in pkgutil.iter_modules(import_module(cls.package).__path__)]

    @classmethod
    def named(cls, method: str) -> type[Self]:
        """The class behind a built-in name or a reference. Only its own module is imported."""
        if ":" in method:
            found = references.load(method)
            if not (inspect.isclass(found) and issubclass(found, cls)):
                raise ValueError(f"{method} is not a subclass of {cls.__module__}.{cls.__name__}")
            return found
        if method not in cls.names():
            raise ValueError(f"unknown method '{method}'; choose from {', '.join(cls.names())}")
        module = import_module(f"{cls.package}.{method}")
        (found,) = (
            member
            for _, member in inspect.getmembers(module, inspect.isclass)
            if issubclass(member, cls) and member.__module__ == module.__name__
        )
        return found

    @classmethod
    def choose(cls, given: Any, info: ValidationInfo) -> Self:
        """Validate settings with the class that their `method` names."""
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict) or not isinstance(method := given.get("method"), str):
            raise ValueError(f"needs a `method`: one of {', '.join(cls.names())}")
        if ":" in method:
            method = locate_code(method, info)
        return cls.named(method).model_validate(given | {"method": method}, context=info.context)
