"""Whether the triggers fit the model and its images."""

from trigamma.backdoor.settings import DEFAULTS, BackdoorSettings
from trigamma.backdoor.trigger import Trigger
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError


def check_triggers(settings: BackdoorSettings, examples: Dataset, outputs: int) -> None:
    """Each must change an image, and lead to one of the model's classes."""
    for name, (scenario, trigger) in settings.triggers().items():
        try:
            _check(trigger, examples, outputs)
        except InputError as error:
            default = name in DEFAULTS.get(scenario, ())
            mend = f"; give `{scenario}` triggers of your own, or false" if default else ""
            raise InputError(f"backdoor.{scenario}.{name}: {error}{mend}") from None


def _check(trigger: Trigger, examples: Dataset, outputs: int) -> None:
    if trigger.target != "next" and trigger.target >= outputs:
        raise InputError(
            f"the target is {trigger.target}, but the model's classes are 0 to {outputs - 1}"
        )
    # A white patch changes nothing on a white background, so negatives are tried too.
    tried = examples.pixels, 255 - examples.pixels
    if not trigger.learns and all((trigger.stamp(pixels) == pixels).all() for pixels in tried):
        raise InputError("the trigger changes no pixel")
