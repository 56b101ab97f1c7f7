"""The names that users give to attacks and triggers. They become file names."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from trigamma.config.fields import Text

PATTERN = r"\w[\w.+-]{0,63}"


def _check(name: str) -> str:
    if not re.fullmatch(PATTERN, name):
        raise ValueError(
            "a name becomes a file name: use up to 64 letters, digits and any of . + - _"
        )
    return name


def check_distinct(names: Iterable[str]) -> None:
    """Refuse names that are one file where letter case does not count."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"the name '{name}' is used more than once")


Name = Annotated[Text, AfterValidator(_check)]
