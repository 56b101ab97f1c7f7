"""A threshold passes only on a score that was measured in full."""

import pytest

from tests.report.reading import edited
from trigamma.report.settings import Thresholds
from trigamma.report.verdict import judge, passed
from trigamma.scoring.summary import Summary

INTERVAL = (0.4, 0.6)
TRIGGER = {"gamma3": 0.5, "gamma3_interval": INTERVAL}
SUMMARY = {
    "model": {"images": 9, "clean_accuracy": 0.5, "clean_accuracy_interval": INTERVAL},
    "adversarial": {
        **{"seeds": 9, "class_seeds": [], "attacks": {}, "not_applicable": {}},
        **{"gamma1": 0.7 + 0.1, "worst_case": 0.5, "worst_case_interval": INTERVAL},
    },
    "poisoning": {"metric": "accuracy", "gamma2": 0.49996},
    "backdoor": {
        "metric": "accuracy",
        "triggers": {
            "known": {"scenario": "known", **TRIGGER},
            "planted": {"scenario": "implant", "gamma3": 0},
            "scan": {"scenario": "scan", "gamma3": 0, "diagnostic": True},
        },
        "scan": {"suspicious": False},
    },
}


def conditions(thresholds, changes):
    summary = edited(SUMMARY, changes)
    return judge(Thresholds.model_validate(thresholds), Summary.model_validate(summary))


@pytest.mark.parametrize(
    ("thresholds", "changes", "expected"),
    [
        ({}, {}, None),
        ({"worst_case": 0.5, "clean_accuracy": 0.5, "gamma1": 0.8}, {}, True),
        ({"worst_case": 0.51, "clean_accuracy": 0.5}, {}, False),
        ({"adversarial": 0.6}, {}, False),
        ({"worst_case": 0.5, "bound": "lower"}, {}, False),
        ({"worst_case": 0.4, "bound": "lower"}, {}, True),
        ({"worst_case": 0}, {"adversarial.status": "partial"}, False),
        ({"gamma1": 0}, {"adversarial": None}, False),
        ({"gamma2": 0}, {"poisoning.status": "inconclusive"}, False),
        ({"gamma2": 0}, {"poisoning.gamma2": None}, False),
        ({"attacks": {"misspelt": 0}}, {}, False),
        ({"coverage": 0}, {}, False),
        ({"gamma3": 0.5}, {}, True),
        ({"gamma3": 0.5}, {"backdoor.triggers.scan.diagnostic": False}, False),
        ({"gamma3": 0}, {"backdoor.triggers.known.scenario": "implant"}, False),
        ({"gamma3": 0}, {"backdoor.triggers.known.status": "not_tested"}, False),
        ({"gamma3": 0.9, "triggers": {"known": 0.5}}, {}, True),
        ({"triggers": {"planted": 0.5}}, {}, False),
        ({"triggers": {"scan": 0}}, {}, False),
        ({"clean_scan": True}, {}, True),
        ({"clean_scan": True}, {"backdoor.scan.suspicious": True}, False),
        ({"clean_scan": True}, {"backdoor.scan": {"status": "inconclusive"}}, False),
        ({"clean_scan": True}, {"backdoor": None}, False),
    ],
)
def test_the_verdict(thresholds, changes, expected):
    assert passed(conditions(thresholds, changes)) is expected


def test_a_near_miss_does_not_show_as_its_threshold():
    [condition] = conditions({"gamma2": 0.5}, {})
    assert (condition.found, condition.met) == ("0.499960", False)
