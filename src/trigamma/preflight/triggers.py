"""Whether the triggers fit the model and its images."""

from trigamma.backdoor.settings import BackdoorSettings
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError


def check_triggers(settings: BackdoorSettings, examples: Dataset, outputs: int) -> None:
    """Each must change an image, and lead to one of the model's classes."""
    for name, (scenario, trigger) in settings.triggers().items():
        if trigger.target >= outputs:
            raise InputError(
                f"backdoor.{scenario}.{name}: the target is {trigger.target}, but the model's "
                f"classes are 0 to {outputs - 1}"
            )
        if (trigger.stamp(examples.pixels) == examples.pixels).all():
            raise InputError(f"backdoor.{scenario}.{name}: the trigger changes no pixel")
