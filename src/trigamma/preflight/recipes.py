"""Whether the recipes fit the model."""

import copy

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.training.layers import unfreeze
from trigamma.training.own_function import function_of
from trigamma.training.recipe import Recipe


def check_recipes(recipes: dict[str, Recipe], model: Classifier, examples: Dataset) -> None:
    """Frozen layers must exist, and a function must take what it will be given."""
    for section, recipe in recipes.items():
        try:
            if isinstance(recipe.frozen, list):
                unfreeze(copy.deepcopy(model), recipe, examples.pixels)
            if recipe.function:
                function_of(recipe, 0, model.device)
        except InputError as error:
            raise InputError(f"{section}.{error}") from None
