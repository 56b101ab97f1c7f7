"""The `backdoor` section of the summary."""

from trigamma import courses, layout
from trigamma.backdoor.settings import SCAN, Scenario
from trigamma.backdoor.trigger import Trigger
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.backdoor import (
    BackdoorScore,
    TriggerScore,
    in_light_of,
    score_backdoor,
    score_trigger,
)
from trigamma.scoring.outcome import because
from trigamma.scoring.scan import ScanScore, score_scan


def collect(config: Evaluation, results: Results) -> BackdoorScore | None:
    """None where the test is turned off."""
    if not (settings := config.backdoor):
        return None

    def row(name: str, scenario: Scenario, trigger: Trigger | None = None) -> TriggerScore:
        if reason := courses.trigger_obstacle(config, scenario, trigger):
            return TriggerScore(scenario=scenario, **because("not_tested", reason))
        control = None
        if trigger and scenario == "implant":
            mode = courses.implant_mode(config, trigger)
            control = results.table(
                layout.CONTROL_PREDICTIONS, mode=mode, control="clean", repeat=0
            )
        table = results.table(layout.TRIGGER_SET, name=name)
        return score_trigger(settings.metric, scenario, table, control)

    rows = {name: row(name, *entry) for name, entry in settings.triggers().items()}
    scan = None
    if settings.scan:
        recovered = row(SCAN, "scan")
        if reason := courses.trigger_obstacle(config, "scan"):
            scan = ScanScore(**because("not_tested", reason))
        else:
            scan = score_scan(results.table(layout.SCAN), recovered.success_rate)
        rows[SCAN] = in_light_of(scan, recovered)
    # What concerns the delivered weights comes before what concerns a copy.
    rows = dict(sorted(rows.items(), key=lambda item: item[1].scenario == "implant"))
    return score_backdoor(settings.metric, rows, scan)
