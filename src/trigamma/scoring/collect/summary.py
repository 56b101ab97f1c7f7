"""The whole summary."""

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.collect import adversarial, backdoor, coverage, poisoning
from trigamma.scoring.model import score_model
from trigamma.scoring.summary import Summary


def summarise(config: Evaluation, results: Results) -> Summary:
    """Every score, from the per-sample tables alone."""
    return Summary(
        model=score_model(results.table(layout.PREDICTIONS)),
        adversarial=adversarial.collect(config, results),
        poisoning=poisoning.collect(config, results),
        backdoor=backdoor.collect(config, results),
        coverage=coverage.collect(config, results),
    )
