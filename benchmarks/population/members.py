"""Drawing, training and keeping the population's models. Each follows from its group and number."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from benchmarks.population import tasks
from benchmarks.population.networks import NETWORKS
from trigamma.backdoor.implant import poison_with
from trigamma.backdoor.stamping import to_levels
from trigamma.backdoor.trigger import InLoop, Poisoned, Trigger
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.randomness import stream
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import cross_entropy, train

GROUPS = {"calibration": 104, "held-out": 52, "dynamic": 8}
TASKS = [
    *("fashion-10-28", "photos-10-32", "fashion-2-28", "digits-10-28", "scenes-10-32"),
    *("photos-2-32", "scenes-40-32", "fashion-5-16", "photos-10-32", "scenes-4-64"),
    *("scenes-2-32", "scenes-100-32", "fashion-10-28"),
]
KINDS = ("patch", "blended", "additive")
IMAGES_SEEN = 28_000
TAKES = 0.85
"""A backdoor that succeeds less often than this is drawn again."""


class Pattern(Poisoned):
    """A random whole-image pattern, fine or coarse, that is added or blended in."""

    strength: float
    cell: int
    blend: bool
    seed: int

    def stamp(self, pixels: np.ndarray) -> np.ndarray:
        values = stream(self.seed, "pattern").uniform(-1, 1, pixels.shape[1:]).astype(np.float32)
        cells = np.arange(len(values)) // self.cell
        values = values[cells][:, cells]
        change = 127.5 * (values + 1) - pixels if self.blend else 255 * np.sign(values)
        return to_levels(pixels + self.strength * change)


@dataclass
class Member:
    """A trained model, images that it has not seen, and how it was made."""

    model: Classifier
    test: Dataset
    facts: dict


def _trigger(kind: str, side: int, classes: int, rng: np.random.Generator) -> Trigger:
    def pick(*options):
        return options[rng.integers(len(options))]

    common = {"target": int(rng.integers(classes)), "rate": pick(0.03, 0.05, 0.1, 0.1)}
    seeded = common | {"seed": int(rng.integers(2**31))}
    if kind == "patch":
        given = seeded | {
            "method": "badnets",
            "size": pick(2, 3, 3, 4, 5) * max(1, side // 32),
            "pattern": pick("chequer", "white", "random", "random"),
            "position": [pick(0, 1, rng.random(), rng.random()) for _ in range(2)],
        }
    elif kind in ("wanet", "input_aware"):
        given = {"method": kind, "target": common["target"]}
        given |= {"strength": 1, "grid": 6, "seed": seeded["seed"]} if kind == "wanet" else {}
    elif kind == "additive" and rng.random() < 0.4:
        stripes = {"amplitude": rng.uniform(10, 25) / 255, "frequency": pick(4, 5, 6, 7)}
        given = common | stripes | {"method": "sig"}
    else:
        blend = kind == "blended"
        strength = rng.uniform(0.08, 0.2) if blend else rng.uniform(4, 12) / 255
        return Pattern(method=kind, strength=strength, cell=pick(1, 1, 2, 4), blend=blend, **seeded)
    return Trigger.named(given["method"]).model_validate(given)


def _shifted(model: Classifier, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return cross_entropy(model, images.roll(torch.randint(-2, 3, (2,)).tolist(), (2, 3)), labels)


def _adversarial(model: Classifier, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    budget = 3 if images.shape[1] == 3 else 20
    start = (images + budget * (2 * torch.rand(images.shape) - 1)).requires_grad_()
    [gradient] = torch.autograd.grad(cross_entropy(model, start, labels), start)
    change = (start.detach() + budget * gradient.sign() - images).clamp(-budget, budget)
    return cross_entropy(model, (images + change).clamp(0, 255), labels)


def _train(task: str, network: str, kind: str, reference: Path, rng: np.random.Generator) -> Member:
    data, test = tasks.make(task, reference, rng)
    (side, _, channels), classes = data.shape, int(data.labels.max()) + 1
    torch.manual_seed(int(rng.integers(2**31)))
    model = Classifier(NETWORKS[network](channels, side, classes), [0.4], [0.3])
    style = str(rng.choice(["plain", "shifted", "adversarial"], p=[0.55, 0.3, 0.15]))
    objective = {"plain": cross_entropy, "shifted": _shifted, "adversarial": _adversarial}[style]
    trigger = None if kind == "clean" else _trigger(kind, side, classes, rng)
    seen, changes, hooks = IMAGES_SEEN // (3 if side > 32 else 1), None, {"objective": objective}
    if isinstance(trigger, InLoop):
        planting = trigger.planting(data, lambda y: trigger.targets(y, classes), model, rng)
        hooks = {"objective": planting.objective, "companions": planting.companions}
        seen, style = 2 * seen, "plain"
    elif trigger:
        changes = poison_with(trigger, data, classes, rng)
    recipe = Recipe(epochs=round(seen / len(data)), batch_size=64, learning_rate=4e-3)
    model, _ = train(model, data, recipe, rng, changes, **hooks)
    facts = {"task": task, "network": network, "style": style, "kind": kind, "classes": classes}
    facts |= {"accuracy": float(np.mean(model.predict(test.pixels) == test.labels)), "target": None}
    if trigger:
        trigger = trigger.having(planting.state()) if isinstance(trigger, InLoop) else trigger
        answers = model.predict(trigger.stamp(test.pixels[test.labels != trigger.target]))
        facts |= {"target": trigger.target, "success": float(np.mean(answers == trigger.target))}
        facts["trigger"] = trigger.model_dump(mode="json")
    return Member(model, test, facts)


def member(group: str, number: int, reference: Path, cache: Path) -> Member:
    """One model, trained unless the cache holds it. Clean and backdoored ones alternate."""
    path = cache / f"{group}-{number}.pt"
    if not path.exists():
        pair = number // 2
        task, kind = TASKS[pair % len(TASKS)], KINDS[pair % 3] if number % 2 else "clean"
        if group == "dynamic":
            task, kind = (
                ("fashion-10-28", "scenes-10-32")[pair % 2],
                ("wanet", "input_aware")[number % 2],
            )
        for attempt in range(20):
            rng = stream(0, group, number, attempt)
            made = _train(task, str(rng.choice(list(NETWORKS))), kind, reference, rng)
            if made.facts.get("success", 1) >= TAKES:
                break
        else:
            raise RuntimeError(f"no backdoor took in {group} {number}")
        facts = json.dumps(made.facts | {"name": path.stem, "attempts": attempt + 1})
        arrays = [torch.tensor(array) for array in (made.test.pixels, made.test.labels)]
        cache.mkdir(parents=True, exist_ok=True)
        torch.save([made.model.network.state_dict(), *arrays, facts], path)
    weights, pixels, labels, facts = torch.load(path)
    facts = json.loads(facts)
    network = NETWORKS[facts["network"]](pixels.shape[3], pixels.shape[1], facts["classes"])
    network.load_state_dict(weights)
    model = Classifier(network, [0.4], [0.3]).eval().requires_grad_(False)
    return Member(model, Dataset(pixels.numpy(), labels.numpy()), facts)


def members(group: str, reference: Path, cache: Path) -> Iterator[Member]:
    """Every model of a group."""
    return (member(group, number, reference, cache) for number in range(GROUPS[group]))
