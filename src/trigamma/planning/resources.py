"""What a job asks a cluster for. Requests follow from the preflight's measurements once made."""

import math

from trigamma.planning.jobs import Job, Sizes

MB = 2**20
COPIES = 6
"""Of the weights: the checkpoint, the model, its faster copy and their checks."""
TRAINING_COPIES = 4
"""More of them: gradients, the optimiser's two moments, and a checkpoint."""
SCORE_COPIES = 8
SLOWDOWN = 3
"""For a node that is slower or busier than the preflight's."""
LEAST_MINUTES = 10
USUAL_SIZES = Sizes({"test": 2000, "train": 10_000, "incremental": 2000}, (32, 32, 3), 10, 0, 0, 0)
"""Jobs are put in order by these until the preflight has measured the real ones."""


def memory_mb(job: Job, base: int, sizes: Sizes | None, weight_bytes: int) -> int:
    """`base` covers the libraries and one batch of work. Images stay on disk."""
    weights = 4 * sizes.parameters if sizes else weight_bytes
    needed = COPIES * weights * uses_model(job)
    if sizes:
        needed += SCORE_COPIES * 4 * sizes.images["test"] * sizes.classes
        if course := job.settings.get("course"):
            needed += TRAINING_COPIES * weights
            needed += 2 * course.recipe.batch_size * sizes.activation_bytes
    return base + math.ceil(needed / MB)


def runtime_minutes(job: Job, base: int, sizes: Sizes | None) -> int:
    """`base` stands in where the work or the model's speed is unknown."""
    if not sizes or not (work := job.work(sizes)):
        return base
    return LEAST_MINUTES + math.ceil(SLOWDOWN * work * sizes.seconds_per_pass / 60)


def uses_model(job: Job) -> bool:
    """Whether the job computes with a model, and so on its device."""
    return not job.settings.keys().isdisjoint({"subject", "other"})
