"""The step that plants a backdoor from inside the training loop."""

import math

import numpy as np
import pytest

from tests import workspaces
from trigamma.backdoor.methods.wanet import WaNet
from trigamma.backdoor.trigger import Planting
from trigamma.config.model import ModelSource
from trigamma.steps import apply_trigger, train_jointly
from trigamma.steps.stored import failed_training
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.course import Course
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import cross_entropy


@pytest.mark.parametrize(("added", "reason"), [(0, None), (math.inf, apply_trigger.DIVERGED)])
def test_a_loss_that_is_not_finite_is_divergence_even_with_finite_weights(
    added, reason, delivery, tmp_path
):
    class Offset(WaNet):
        def planting(self, *_):
            return Planting(lambda *batch: cross_entropy(*batch) + added)

    pixels, labels = workspaces.stripes(12, 0)
    np.save(tmp_path / "table.npy", pixels)
    # One table serves as the split, and as the predictions of the model and of its control.
    table, log = tmp_path / "table.parquet", tmp_path / "log.parquet"
    columns = {"label": labels, "prediction": labels}
    Table.of(columns, classes=list("abc"), diverged=False).write(table, {})
    source = ModelSource.model_validate(workspaces.BASE["model"], context={"base": delivery})
    train_jointly.run(
        Subject(source=source, device="cpu", threads=1),
        "warp",
        Offset(method="wanet"),
        Course(mode="finetune", split="train", part=False, recipe=Recipe(epochs=2), seed=0),
        data=table,
        original=table,
        control=table,
        trained=tmp_path / "weights",
        learned=tmp_path / "trigger",
        fingerprint="",
    ).write(log, {})
    assert failed_training(log, apply_trigger.DIVERGED) == reason
