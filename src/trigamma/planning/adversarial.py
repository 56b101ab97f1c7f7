"""The jobs of clause 5.3."""

from collections.abc import Iterator
from functools import partial

from trigamma import layout
from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.adversarial.settings import USUAL_SAMPLES
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, Sizes, subject_of

UNSTATED_PASSES = 100
CURVE_PASSES = 300
"""For one seed, over the budgets that it resists."""


def jobs(config: Evaluation) -> Iterator[Job]:
    """The seeds, the pairs of each attack, the curve, and the other models' verdicts."""
    if not (settings := config.adversarial):
        return
    subject, usual = subject_of(config), USUAL_SAMPLES[config.effort]

    def seeds(sizes: Sizes) -> int:
        wanted = settings.samples or max(usual, sizes.classes)
        return sizes.images["test"] if wanted == "all" else min(wanted, sizes.images["test"])

    def work(attack: Attack, shards: int, sizes: Sizes) -> float:
        variants = [attack, *attack.controls().values()]
        passes = sum(each.usual_passes(sizes.classes) or UNSTATED_PASSES for each in variants)
        return min(seeds(sizes), attack.most_seeds(sizes.shape) or seeds(sizes)) * passes / shards

    choice = {"samples": settings.samples, "usual": usual, "seed": config.seed}
    yield Job(layout.SEEDS, {}, "select_seeds", choice, ("numpy",))
    for name, attack in settings.attacks.items():
        where, shards = {"name": name}, settings.shards
        # A weight changes only the scores.
        unweighted = attack.model_copy(update={"weight": None})
        shared = {"subject": subject, "attack": unweighted, "seed": config.seed}
        crafting = partial(Job, step="craft_pairs", work=partial(work, attack, shards))
        if isinstance(attack, LearnedAttack):
            learning = partial(_learning, attack)
            yield Job(layout.GENERATOR_LOG, where, "train_generator", shared, work=learning)
        if shards == 1:
            yield crafting(layout.PAIRS, where, settings=shared | where)
            continue
        for shard in range(shards):
            part = where | {"shard": shard}
            yield crafting(layout.SHARD, part, settings=shared | part | {"shards": shards})
        yield Job(layout.PAIRS, where, "join_shards", {}, ())
    if curve := settings.curve:
        tracing = {"subject": subject, "curve": curve, "seed": config.seed}
        yield Job(
            layout.CURVE,
            {},
            "trace_curve",
            tracing,
            work=lambda sizes: min(seeds(sizes), curve.samples) * CURVE_PASSES,
        )
    for name, source in settings.transfer.items():
        yield Job(layout.TRANSFER_CARD, {"name": name}, "load_model", {"source": source})
        yield Job(
            layout.TRANSFER,
            {"name": name},
            "judge_transfer",
            {"other": subject.model_copy(update={"source": source})},
            work=lambda sizes: 2 * seeds(sizes) * len(settings.attacks),
        )


def _learning(attack: LearnedAttack, sizes: Sizes) -> float:
    return attack.learning_passes(sizes.shape)
