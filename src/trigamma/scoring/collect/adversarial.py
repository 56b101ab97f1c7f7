"""The `adversarial` section of the summary."""

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.adversarial import AdversarialScore, score_adversarial
from trigamma.scoring.checks import check_test
from trigamma.scoring.curve import score_curve
from trigamma.scoring.transfer import score_transfer


def collect(config: Evaluation, results: Results) -> AdversarialScore | None:
    """None where the test is turned off."""
    if not (settings := config.adversarial):
        return None
    attacks, clean, shape = settings.attacks, results.facts(layout.PREDICTIONS), results.shape
    pairs = {name: results.table(layout.PAIRS, name=name) for name in attacks}
    ran = {name: table for name, table in pairs.items() if not table.skipped}
    seeds = results.table(layout.SEEDS)
    beyond = {
        "checks": check_test(attacks, ran, clean["gradients"], shape),
        "curve": settings.curve and score_curve(results.table(layout.CURVE), ran.values()),
        "transfer": {
            name: score_transfer(results.table(layout.TRANSFER, name=name))
            for name in settings.transfer
        },
    }
    section = score_adversarial(attacks, pairs, seeds, shape, len(clean["classes"]))
    return section.model_copy(update=beyond)
