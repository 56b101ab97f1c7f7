"""Let an attack learn from images that are not its seeds."""

from pathlib import Path

import numpy as np
from safetensors.torch import save_file

from trigamma.adversarial.attack import NO_GRADIENTS, AnyAttack, LearnedAttack
from trigamma.data.halves import among
from trigamma.phrases import Phrase
from trigamma.steps.attacked import seeds_of
from trigamma.steps.stored import open_data, open_digests
from trigamma.steps.subject import Subject
from trigamma.tables import Table

NO_IMAGES = Phrase("No image is left to learn from.", "没有可供生成器学习的图像。")


def run(
    subject: Subject,
    attack: AnyAttack,
    seed: int,
    data: Path,
    learned: Path,
    seeds: Path | None = None,
    weights: Path | None = None,
) -> Table:
    """A row for each epoch. `seeds` is given where `data` is the test set, to be left out."""
    assert isinstance(attack, LearnedAttack)
    model, images = subject.open(weights), open_data(data)
    if seeds:
        attacked = seeds_of(attack, seeds, images, learns_from_test=True)["sample_id"]
        digests = open_digests(data)
        images = images[np.flatnonzero(~among(digests, digests[attacked]))]
    if not len(images) or not model.gives_gradients(images.pixels):
        learned.touch()
        return Table.skip(NO_GRADIENTS if len(images) else NO_IMAGES)
    state, log = attack.learn(model, images, seed)
    save_file({name: tensor.contiguous() for name, tensor in state.items()}, learned)
    return Table.of_log(log, split=data.stem, images=len(images))
