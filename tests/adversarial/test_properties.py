"""What must hold for every built-in attack, in every norm that it takes."""

import subprocess
import sys
from functools import cache
from typing import get_args

import numpy as np
import pytest
import torch

from tests.adversarial.toys import attack_of, labelled, pictures, small_cnn
from trigamma.adversarial import blocks
from trigamma.adversarial import craft as crafting
from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.adversarial.balls import ball_of
from trigamma.adversarial.craft import craft
from trigamma.adversarial.search import Search
from trigamma.models import task
from trigamma.models.fast import accelerate
from trigamma.randomness import stream

# Shape, classes, and whether it is multi-label.
TASKS = {
    "colour, wide": ((8, 12, 3), 5, False),
    "grey, tall, two classes": ((13, 9, 1), 2, False),
    "multi-label": ((8, 8, 3), 3, True),
}
SEEDS = 8
# Small enough that the strong attacks leave some seeds unfooled.
EPSILON = {"linf": 2 / 255, "l2": 0.08}
# Fewer steps, where an attack has such a setting, keep the suite quick.
FEWER = {"queries": 60, "training_passes": 400}

every_attack = pytest.mark.parametrize(
    ("method", "norm"),
    [
        (method, norm)
        for method in Attack.names()
        for norm in get_args(Attack.named(method).model_fields["norm"].annotation)
    ],
)


@cache
def problem(name):
    """A model, and seeds from the nearest to its boundary to the farthest."""
    shape, classes, multilabel = TASKS[name]
    model = small_cnn(shape, classes, multilabel)
    pool = labelled(model, pictures(300, shape, seed=1))
    margin = task.margin(torch.tensor(model.score(pool.pixels)), torch.tensor(pool.labels))
    ranks = np.geomspace(3, len(pool), SEEDS).astype(int) - 1
    return model, pool[margin.argsort(descending=True).numpy()[ranks]]


@cache
def prepared(method, norm, name):
    kind = Attack.named(method)
    settings = {key: value for key, value in FEWER.items() if key in kind.model_fields}
    epsilon = EPSILON.get(norm) if kind.tier > 1 else None
    attack = attack_of(method, norm=norm, epsilon=epsilon, **settings)
    model, seeds = problem(name)
    assert attack.obstacle(model, seeds.shape) is None
    if not isinstance(attack, LearnedAttack):
        return attack, None
    return attack, attack.learn(model, labelled(model, pictures(32, seeds.shape, seed=2)), 0)[0]


def search_of(attack, learned, model, seeds):
    streams = [stream(0, "", sample) for sample in range(len(seeds))]
    ball = ball_of(attack.budget(seeds.shape), seeds.shape)
    return Search(accelerate(model, seeds.pixels), seeds, ball, streams, learned)


@every_attack
@pytest.mark.parametrize("name", TASKS)
def test_images_are_valid_and_within_budget(method, norm, name):
    attack, learned = prepared(method, norm, name)
    model, seeds = problem(name)
    search = search_of(attack, learned, model, seeds)
    originals = search.originals.clone()
    attack.run(search)

    assert torch.equal(search.originals, originals)
    images = search.best.permute(0, 2, 3, 1).numpy()
    assert np.isin(images, np.arange(256)).all()
    change = (images.astype(float) - seeds.pixels) / 255
    distance = {
        "linf": np.abs(change).max((1, 2, 3)),
        "l2": np.sqrt(np.square(change).sum((1, 2, 3))),
        "l0": change.any(3).mean((1, 2)),
    }[norm]
    assert 0 < distance.max() <= attack.budget(seeds.shape).epsilon + 1e-9
    wrong = (model.predict(images.astype(np.uint8)) != seeds.labels).reshape(SEEDS, -1).any(1)
    assert wrong[search.fooled.numpy()].all()
    assert wrong.any() or attack.tier < 3
    assert search.forward_passes + search.backward_passes <= SEEDS * attack.passes(TASKS[name][1])
    assert attack.needs_gradients or search.backward_passes == 0
    assert all(len(column) == SEEDS for column in search.columns.values())


@every_attack
def test_an_empty_working_set_costs_nothing(method, norm):
    attack, learned = prepared(method, norm, "colour, wide")
    model, seeds = problem("colour, wide")
    assert craft(model, seeds[:0], attack, learned=learned).images.shape == (0, *seeds.shape)

    search = search_of(attack, learned, model, seeds)
    search.best_margin.fill_(1)
    attack.run(search)
    assert search.forward_passes == search.backward_passes == 0
    assert torch.equal(search.best, search.originals)


@every_attack
def test_batches_groups_and_order_change_no_verdict(method, norm, monkeypatch):
    attack, learned = prepared(method, norm, "colour, wide")
    model, seeds = problem("colour, wide")
    together = craft(model, seeds, attack, learned=learned)

    monkeypatch.setattr(crafting, "accelerate", lambda *a: accelerate(*a)._replace(batch_size=3))
    monkeypatch.setattr(blocks, "block_size", lambda *_: 5)
    order = np.random.default_rng(0).permutation(SEEDS)
    apart = craft(model, seeds[order], attack, sample_ids=order.tolist(), learned=learned)

    assert apart.resisted.tolist() == together.resisted[order].tolist()
    # A tie in floating point may send a search another way.
    assert (apart.images == together.images[order]).all((1, 2, 3)).sum() >= SEEDS - 2


def test_settings_are_read_without_torch():
    code = (
        "import sys; from trigamma.adversarial.attack import Attack\n"
        "for name in Attack.names():\n"
        "    attack = Attack.named(name)(method=name)\n"
        "    attack.budget((32, 32, 3)), attack.passes(10)\n"
        "    assert 'torch' not in sys.modules, name"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
