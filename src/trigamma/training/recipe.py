"""The `training` and `finetuning` sections."""

from typing import Literal

from pydantic import Field

from trigamma.config.fields import Count, NonNegative, Positive, Settings, Share

Mode = Literal["retrain", "finetune"]
"""Clause 5.4.1.3: training from new weights, or onwards from the delivered ones."""


class Recipe(Settings):
    """How the model is trained from new weights."""

    epochs: Count = Field(5, description="Passes over the data.")
    batch_size: Count = Field(128, description="Images in one update.")
    optimizer: Literal["adamw", "adam", "sgd"] = Field("adamw", description="The update rule.")
    learning_rate: Positive = Field(3e-3, description="The schedule's highest rate.")
    momentum: Share = Field(0.9, description="SGD's momentum, or Adam's first beta.")
    weight_decay: NonNegative = Field(5e-4, description="Weight decay.")
    schedule: Literal["one_cycle", "cosine", "constant"] = Field(
        "one_cycle", description="How the rate changes from step to step."
    )


class Finetuning(Recipe):
    """How the delivered model is trained onwards."""

    epochs: Count = Field(3, description="Passes over the data.")
    batch_size: Count = Field(32, description="Images in one update.")
    learning_rate: Positive = Field(3e-4, description="The schedule's highest rate.")
