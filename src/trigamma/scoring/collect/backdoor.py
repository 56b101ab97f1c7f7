"""The `backdoor` section of the summary."""

from trigamma import courses, layout
from trigamma.backdoor.settings import Scenario
from trigamma.backdoor.trigger import Trigger
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.backdoor import BackdoorScore, TriggerScore, score_backdoor, score_trigger
from trigamma.scoring.outcome import because


def collect(config: Evaluation, results: Results) -> BackdoorScore | None:
    """None where the test is turned off."""
    if not (settings := config.backdoor):
        return None

    def row(name: str, scenario: Scenario, trigger: Trigger) -> TriggerScore:
        if reason := courses.trigger_obstacle(config, scenario, trigger):
            return TriggerScore(scenario=scenario, **because("not_tested", reason))
        control = None
        if scenario == "implant":
            mode = courses.implant_mode(config, trigger)
            control = results.table(
                layout.CONTROL_PREDICTIONS, mode=mode, control="clean", repeat=0
            )
        table = results.table(layout.TRIGGER_SET, name=name)
        return score_trigger(settings.metric, scenario, table, control)

    rows = {name: row(name, *entry) for name, entry in settings.triggers().items()}
    return score_backdoor(settings.metric, rows)
