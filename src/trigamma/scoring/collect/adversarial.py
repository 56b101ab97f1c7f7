"""The `adversarial` section of the summary."""

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.adversarial import AdversarialScore, score_adversarial


def collect(config: Evaluation, results: Results) -> AdversarialScore | None:
    """None where the test is turned off."""
    if not config.adversarial:
        return None
    attacks = config.adversarial.attacks
    pairs = {name: results.table(layout.PAIRS, name=name) for name in attacks}
    classes = len(results.facts(layout.PREDICTIONS)["classes"])
    return score_adversarial(attacks, pairs, results.table(layout.SEEDS), results.shape, classes)
