"""Whether the attacks fit the model and its images."""

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.adversarial.weights import weigh
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier


def check_attacks(settings: AdversarialSettings, model: Classifier, examples: Dataset) -> None:
    """Stated weights must be in order, and given only to attacks that can run."""
    weigh(settings.attacks, examples.shape)
    for name, attack in settings.attacks.items():
        if attack.weight and (obstacle := attack.obstacle(model, examples.shape)):
            raise InputError(f"adversarial.attacks.{name} has a weight, but: {obstacle.en}")
