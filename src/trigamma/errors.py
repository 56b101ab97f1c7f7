"""The error that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in a config, a model or data. Its message names the place, the cause and the mend."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file or a key before the message of any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
