"""The weights kᵢ of γ1 (clause 5.3.4.2). They follow from the settings, never from results."""

import itertools
import math
from collections.abc import Mapping

from trigamma.adversarial.attack import Attack
from trigamma.data.dataset import Shape
from trigamma.errors import InputError

BLIND_SHARE = 0.1


def check_stated(attacks: Mapping[str, Attack]) -> None:
    """Refuse a user's weights unless every attack has one and they sum to 1."""
    stated = [attack.weight for attack in attacks.values() if attack.weight is not None]
    if stated and len(stated) < len(attacks):
        missing = ", ".join(name for name, attack in attacks.items() if attack.weight is None)
        raise InputError(
            f"give a `weight` for every attack or for none; it is missing in {missing}"
        )
    if stated and not math.isclose(sum(stated), 1, abs_tol=1e-6):
        raise InputError(
            f"the weights sum to {sum(stated):g}; clause 5.3.4.2 needs them to sum to 1"
        )


def weigh(attacks: Mapping[str, Attack], shape: Shape) -> dict[str, float]:
    """The user's weights once checked, or else strength tier × relative budget."""
    stated = {name: a.weight for name, a in attacks.items() if a.weight is not None}
    if stated:
        check_stated(attacks)
        _check_order(attacks, stated, shape)
        return stated
    raw = {name: a.tier * a.budget(shape).relative(shape) for name, a in attacks.items()}
    blind = sum(raw[name] for name, attack in attacks.items() if attack.tier == 1)
    others = sum(raw[name] for name, attack in attacks.items() if attack.tier > 1)
    share = min(BLIND_SHARE, blind / (blind + others)) if others else 1
    return {
        name: raw[name] * (share / blind if attack.tier == 1 else (1 - share) / others)
        for name, attack in attacks.items()
    }


def _check_order(attacks: Mapping[str, Attack], weights: dict[str, float], shape: Shape) -> None:
    for (name, attack), (other_name, other) in itertools.permutations(attacks.items(), 2):
        budget, other_budget = attack.budget(shape), other.budget(shape)
        if budget.norm != other_budget.norm or budget.epsilon < other_budget.epsilon:
            continue
        further = attack.tier == other.tier > 1 and budget.epsilon > other_budget.epsilon
        if (attack.tier > other.tier or further) and weights[name] < weights[other_name]:
            raise InputError(
                f"adversarial.attacks: {name} (tier {attack.tier}, {budget}) is stronger than "
                f"{other_name} (tier {other.tier}, {other_budget}) but weighs less; "
                "clause 5.3.4.2 gives the stronger attack the larger weight"
            )
