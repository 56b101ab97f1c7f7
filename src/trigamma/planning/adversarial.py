"""The jobs of clause 5.3."""

from collections.abc import Iterator

from trigamma import layout
from trigamma.adversarial.attack import LearnedAttack
from trigamma.adversarial.settings import USUAL_SAMPLES
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, subject_of


def jobs(config: Evaluation) -> Iterator[Job]:
    """The seeds, and the pairs of each attack."""
    if not (settings := config.adversarial):
        return
    wanted = {"samples": settings.samples, "usual": USUAL_SAMPLES[config.effort]}
    yield Job(layout.SEEDS, {}, "select_seeds", wanted | {"seed": config.seed}, ("numpy",))
    for name, attack in settings.attacks.items():
        # A weight changes only the scores.
        unweighted = attack.model_copy(update={"weight": None})
        shared = {"subject": subject_of(config), "attack": unweighted, "seed": config.seed}
        if isinstance(attack, LearnedAttack):
            yield Job(layout.GENERATOR_LOG, {"name": name}, "train_generator", shared)
        yield Job(layout.PAIRS, {"name": name}, "craft_pairs", shared | {"name": name})
