"""The error that a user can mend."""


class InputError(ValueError):
    """A fault in a config, a model or data. Its message names the place, the cause and the mend."""
