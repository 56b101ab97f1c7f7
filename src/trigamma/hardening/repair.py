"""What the measures that repair a backdoored model share."""

from trigamma.hardening.measure import Remedy
from trigamma.training.recipe import Recipe


class Repair(Remedy):
    """It trains on trusted images only. The training set may be how the backdoor got in."""

    clause = "4.1 d, 4.2 c"
    splits = ("incremental",)

    def usual_recipe(self, known: Recipe | None, finetuning: Recipe) -> Recipe:  # noqa: ARG002
        return Recipe(epochs=2, batch_size=32, learning_rate=1e-3)
