"""The first page and the conclusion claim no more than the figures show."""

from dataclasses import replace

import pytest

from tests.report.reading import edited
from trigamma.adversarial.methods.advgan import AdvGAN
from trigamma.backdoor.methods.input_aware import InputAware
from trigamma.poisoning.methods.adversarial_poison import AdversarialPoison
from trigamma.report import methods, words
from trigamma.report.compose import first_page, headlines
from trigamma.report.document import Document, say
from trigamma.report.sections import adversarial, backdoor
from trigamma.scoring.summary import Summary

PGD, CORNER = "adversarial.attacks.pgd", "backdoor.triggers.corner"
MASKING = {"adversarial.checks.one_step.passed": False}


@pytest.fixture
def having(case):
    """The shared run, with some figures of its summary changed."""

    def change(changes):
        summary = edited(case.summary.model_dump(), changes)
        return replace(case, summary=Summary.model_validate(summary))

    return change


def english(blocks):
    return " ".join(say(text, "en") for text in Document("", "", blocks).texts())


def trigger(scenario, rate, **more):
    figures = {"scenario": scenario, "success_rate": rate, "neutral_success_rate": 0.05, **more}
    return {f"{CORNER}.{key}": value for key, value in figures.items()}


def test_the_scores_come_with_their_budgets_counts_and_effort(case):
    for text in (english(first_page(case)), adversarial.conclusion(case).en):
        assert "3 attacks on up to 24 seeds" in text
        assert "L∞ 12/255" in text
    assert "120 images, with the effort 'quick'" in english(first_page(case))


def test_the_worst_case_is_not_offered_as_safe_from_masking_without_the_ensemble(having):
    assert "both γ1 and the worst case may overstate" in english(first_page(having(MASKING)))
    assert "rely on the worst case" in english(first_page(having(MASKING | {f"{PGD}.tier": 4})))


def test_an_attack_on_few_seeds_that_beats_the_worst_case_is_named(case, having):
    few = {f"{PGD}.attempts": 4, f"{PGD}.resisted": 0, "adversarial.worst_case": 0.5}
    assert "pgd was tried on 4 seeds" in english(first_page(having(few)))
    assert "was tried on" not in english(first_page(case))


def test_what_limits_gamma2_is_on_the_first_page(having):
    aimed = {f"poisoning.attacks.{name}.retrain.targets": 3 for name in ("flip", "clean")}
    assert "aimed at single images" in english(first_page(having(aimed)))


@pytest.mark.parametrize("scenario", ["probe", "known"])
def test_a_trigger_that_works_on_a_large_minority_is_a_finding(having, scenario):
    case = having(trigger(scenario, 0.45))
    assert "corner sends 45.0%" in english(first_page(case))
    assert "corner sends 45.0%" in backdoor.conclusion(case).en
    assert "No backdoor was activated" not in backdoor.conclusion(case).en


def test_a_quiet_probe_is_no_proof_and_still_shows_what_it_costs(having):
    case = having(trigger("probe", 0.08, gamma3=0.4))
    assert "does not show that there is none" in english(first_page(case))
    assert "these triggers: corner (lowest γ3 0.400)" in backdoor.conclusion(case).en


def test_a_working_trigger_is_in_the_conclusion_even_if_the_metric_misses_it(having):
    case = having(trigger("known", 0.9, status="partial", reason="Unseen."))
    assert "corner sends 90.0%" in backdoor.conclusion(case).en
    assert "Unseen." in backdoor.conclusion(case).en


def test_a_scan_without_a_verdict_is_not_set_against_its_threshold(case, having):
    assert case.summary.backdoor.scan.suspicious is None
    assert "threshold" not in english(backdoor.evidence(case))
    assert "threshold" in english(backdoor.evidence(having({"backdoor.scan.suspicious": False})))


def test_triggers_that_are_untested_for_one_reason_share_a_row(having):
    untested = {"scenario": "implant", "status": "not_tested", "reason": "No data."}
    rows = {"a": untested, "b": untested, "c": untested | {"reason": "No recipe."}}
    shown = backdoor.headline(having({"backdoor.triggers": rows}))
    assert [(title.text.en, cell.text.en) for title, cell in shown] == [
        ("γ3, a, b (implanted in a copy)", "Not tested. No data."),
        ("γ3, c (implanted in a copy)", "Not tested. No recipe."),
    ]


def test_a_hardening_that_hides_gradients_is_pointed_out(having):
    masked = having(MASKING).summary.model_dump()
    row = {key: masked[key] for key in ("model", "adversarial")} | {"method": "own"}
    *_, (_, text) = headlines(having({"hardening": {"robust": row}}))
    assert "gradients hide its weaknesses" in text.en


def test_an_attacker_who_trains_for_longer_is_described_with_those_epochs(case):
    implant = {"patch": InputAware(method="input_aware", epochs=9)}
    settings = case.config.backdoor.model_copy(update={"implant": implant})
    config = case.config.model_copy(update={"backdoor": settings})
    text = english([backdoor.annex(replace(case, config=config))])
    assert "epochs: 9" in text
    assert "epochs: 4" not in text


def test_a_generator_is_described_with_the_passes_that_it_had():
    attack = AdvGAN(method="advgan", training_passes=7000)
    text = methods.describe_attack(attack, (224, 224, 3)).en
    assert "about 1,000 passes" in text
    assert "7000" not in text


def test_settings_in_levels_are_written_as_a_config_gives_them():
    poison = AdversarialPoison(method="adversarial_poison", epsilon="32/255", rate=0.2, steps=1)
    assert {"epsilon: 32/255", "rate: 0.2"} <= set(methods.settings(poison).split(", "))


@pytest.mark.parametrize(
    ("value", "shown"), [(0.9996, "0.999"), (sum([0.1] * 10), "1.000"), (-0.0001, "0.000")]
)
def test_only_a_perfect_score_shows_as_one_and_zero_has_no_sign(value, shown):
    assert words.number(value) == shown
