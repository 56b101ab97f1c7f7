"""The whole summary."""

from trigamma import layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.collect import adversarial, backdoor, coverage, hardening, poisoning
from trigamma.scoring.model import score_dense_model, score_model
from trigamma.scoring.summary import Summary


def summarise(config: Evaluation, results: Results) -> Summary:
    """Every score, from the per-sample tables alone."""
    if not config.model.classifies:
        model = score_dense_model(config.model.task, len(results.pixels()))
        return Summary(model=model, coverage=coverage.collect(config, results))
    return Summary(
        model=score_model(results.table(layout.PREDICTIONS)),
        adversarial=adversarial.collect(config, results),
        poisoning=poisoning.collect(config, results),
        backdoor=backdoor.collect(config, results),
        coverage=coverage.collect(config, results),
        hardening=hardening.collect(config, results, summarise),
    )
