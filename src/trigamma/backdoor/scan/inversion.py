"""From a model and clean images to recovered triggers."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from trigamma.backdoor.scan import effort, verdict
from trigamma.backdoor.scan.forms import FORMS, Form, amplified
from trigamma.backdoor.scan.recovered import FormName, Recovered
from trigamma.backdoor.scan.search import Searcher
from trigamma.data.dataset import Pixels
from trigamma.models import task
from trigamma.models.classifier import Classifier


def recover_triggers(
    model: Classifier,
    pixels: Pixels,
    rng: np.random.Generator,
    progress: Callable[[int], object] = lambda _passes: None,
) -> list[Recovered]:
    """A patch and a pattern for each of up to ten classes, the most suspicious first.

    The images need no labels. A suspicion above `verdict.THRESHOLD` points to a backdoor.
    """
    searcher = Searcher(model, pixels, rng, progress)
    narrowing, search = effort.suited_to(searcher.shape)
    targets = _candidates(searcher, narrowing, search)
    groups = _one_class_each(targets, searcher.classes)
    forms = {name: searcher.shrink(kind, groups, search)[0] for name, kind in FORMS.items()}
    evidence = verdict.evidence(_measure(searcher, groups, forms["patch"], forms["pattern"]))
    found = [
        trigger.model_copy(update={"evidence": facts, "suspicion": verdict.suspicion(name, facts)})
        for name, form in forms.items()
        for trigger, facts in zip(form.keep(targets), evidence, strict=True)
    ]
    return sorted(found, key=lambda trigger: -trigger.suspicion)


def invert(
    model: Classifier,
    pixels: Pixels,
    targets: Sequence[int],
    form: FormName,
    rng: np.random.Generator,
    stage: effort.Stage = effort.FULL.search,
) -> list[Recovered]:
    """A trigger for each of `targets`, with no verdict. A class given twice gets two starts."""
    searcher = Searcher(model, pixels, rng, lambda _passes: None)
    found, _ = searcher.shrink(FORMS[form], _one_class_each(targets, searcher.classes), stage)
    return found.keep(targets)


def _one_class_each(targets: Sequence[int], classes: int) -> NDArray[np.bool_]:
    return np.array(targets)[:, None] == np.arange(classes)


def _candidates(searcher: Searcher, narrowing: effort.Stage, search: effort.Stage) -> list[int]:
    """Every class, or those that a short search reaches most easily with either form."""
    if searcher.classes <= search.triggers:
        return list(range(searcher.classes))
    count, rankings = min(searcher.classes, narrowing.triggers), []
    for kind in FORMS.values():
        groups = searcher.rng.permutation(searcher.classes) % count == np.arange(count)[:, None]
        form, targets = searcher.shrink(kind, groups, narrowing)
        rankings.append(targets[form.size.argsort(stable=True)].tolist())
    in_turn = [target for pair in zip(*rankings, strict=True) for target in pair]
    return list(dict.fromkeys(in_turn))[: search.triggers]


@torch.no_grad()
def _measure(
    searcher: Searcher, groups: NDArray[np.bool_], patches: Form, patterns: Form
) -> verdict.Measures:
    opacity, offset = patches.layers()
    rows = searcher.draw(groups, effort.MEASURED_IMAGES)
    targets = torch.from_numpy(groups.argmax(1)).to(rows.device).repeat_interleave(rows.shape[1])
    leads = []
    for factor in effort.AMPLIFICATIONS:
        scores = searcher.scores(*amplified(opacity, offset, factor), rows).flatten(0, 1)
        leads.append(-task.margin(scores, targets).view_as(rows).mean(1))
    without, once, twice = leads
    energy = patterns.layers()[1].flatten(1).square()
    measures = (
        patches.size,
        patterns.size,
        energy.square().mean(1) / energy.mean(1).square(),
        ((twice - without) / (once - without).clamp(min=1e-6)).clamp(0, 4),
    )
    return verdict.Measures(*(values.nan_to_num(1).cpu().numpy() for values in measures))
