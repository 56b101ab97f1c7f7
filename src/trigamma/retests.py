"""What each hardening measure of a config works on, and how its model is tested again."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from trigamma import courses
from trigamma.backdoor.settings import SCAN
from trigamma.backdoor.trigger import InLoop
from trigamma.evaluation import Evaluation, Retest
from trigamma.hardening.measure import Remedy, Screen, Test
from trigamma.training.course import Course


class Trial(NamedTuple):
    """A poisoned set of this evaluation, on which cleaning can be measured."""

    kind: str
    """A mode of poisoning, or `implant`."""
    attack: str
    course: Course


def remedies(config: Evaluation) -> dict[str, Remedy]:
    """The measures that give a model."""
    return {name: m for name, m in config.hardening.items() if isinstance(m, Remedy)}


def course(config: Evaluation, remedy: Remedy) -> Course:
    """Its data and recipe. The split `test` stands for the half that is set aside."""
    return Course(
        mode="retrain" if remedy.from_scratch else "finetune",
        split=next((split for split in remedy.splits if getattr(config.data, split)), "test"),
        part=False,
        recipe=remedy.training or remedy.usual_recipe(config.recipe, config.finetuning),
        seed=config.seed,
    )


def retest(config: Evaluation, remedy: Remedy) -> Evaluation:
    """The same tests, of the hardened weights, on images that the remedy has not seen."""
    half = remedy.uses_mutants or course(config, remedy).split == "test"
    wanted = get_args(Test) if remedy.retest is None else remedy.retest
    changes: dict[str, object] = {
        **{test: None for test in get_args(Test) if test not in wanted},
        "model": config.model.model_copy(update={"expected_accuracy": None}),
        "hardening": {},
        "retest": Retest(half=half),
    }
    return config.model_copy(update=changes)


def trials(config: Evaluation) -> Iterator[Trial]:
    """Every poisoned set that is planned."""
    for name, attack in config.poisoning.attacks.items() if config.poisoning else ():
        for mode in courses.poison_modes(config, attack):
            if not courses.obstacle(config, mode):
                yield Trial(mode, name, courses.course(config, mode))
    for name, trigger in config.backdoor.implant.items() if config.backdoor else ():
        # An attacker who controls the training loop leaves no poisoned set.
        if isinstance(trigger, InLoop):
            continue
        if not courses.trigger_obstacle(config, "implant", trigger):
            yield Trial("implant", name, courses.implant_course(config, trigger))


def screened(config: Evaluation, screen: Screen) -> list[str]:
    """The attacks, or the triggers, whose images a screen is shown."""
    if screen.against == "adversarial":
        attacks = config.adversarial.attacks if config.adversarial else {}
        return [name for name, attack in attacks.items() if attack.tier > 1]
    if not (settings := config.backdoor):
        return []
    declared = [
        name
        for name, (scenario, trigger) in settings.triggers().items()
        if scenario != "probe" and not courses.trigger_obstacle(config, scenario, trigger)
    ]
    return [SCAN, *declared] if settings.scan else declared
