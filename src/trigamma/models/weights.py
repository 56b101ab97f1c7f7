"""Put weights into a network: every one of them, or none."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from torch import nn
from torch.nn.parameter import is_lazy

from trigamma.errors import InputError
from trigamma.models.checkpoint import State

# DataParallel and torch.compile add these, at any depth.
WRAPPER = re.compile(r"(?<![^.])(module|_orig_mod)\.")
# A Lightning module saves its loss's class weights beside the network's.
LOSS = re.compile(r"[^.]*(loss|criterion)[^.]*\.(pos_)?weight$")


def load_weights(network: nn.Module, state: State | nn.Module, path: Path) -> None:
    """Load strictly, under whichever prefix the weights were saved."""
    state = state.state_dict() if isinstance(state, nn.Module) else state
    own = network.state_dict(keep_vars=True)
    state = max(_spellings(state, own), key=lambda spelling: len(spelling.keys() & own.keys()))
    misshapen = {
        key: f"{key} ({list(value.shape)} in the file, {list(own[key].shape)} in the architecture)"
        for key, value in state.items()
        if key in own and not is_lazy(own[key]) and value.shape != own[key].shape
    }
    fitting = {key: value for key, value in state.items() if key not in misshapen}
    missing, unused = network.load_state_dict(fitting, strict=False)
    # safetensors stores a tensor once, however many names it has.
    given = {id(own[key]) for key in state if key in own}
    refuse_misfit(
        path,
        missing=[key for key in missing if id(own[key]) not in given],
        unused=[key for key in unused if not LOSS.match(key)],
        misshapen=misshapen.values(),
    )
    if broken := [key for key, value in state.items() if value.float().isnan().any()]:
        raise InputError(f"{path} holds NaN in {_some(broken)}: use an earlier checkpoint")


def refuse_misfit(
    origin: Path | str,
    missing: Collection[str],
    unused: Collection[str],
    misshapen: Collection[str],
) -> None:
    """Raise one error that lists all that does not fit, if anything does not."""
    faults = {
        "Of another shape": misshapen,
        "Missing from the file": missing,
        "Not in the architecture": unused,
    }
    if listed := [f"{fault}: {_some(keys)}." for fault, keys in faults.items() if keys]:
        raise InputError(
            f"the weights in {origin} do not fit the architecture. {' '.join(listed)} "
            "Check that model.architecture and model.arguments are those it was trained with"
        )


def _some(keys: Collection[str], shown: int = 4) -> str:
    more = f" and {len(keys) - shown} more" if len(keys) > shown else ""
    return ", ".join(list(keys)[:shown]) + more


def _spellings(state: State, own: Collection[str]) -> Iterator[State]:
    """The weights as named, then without wrappers, then without each prefix that all share."""
    yield state
    names = {WRAPPER.sub("", key): key for key in own}
    bare = {WRAPPER.sub("", k): v for k, v in state.items() if k in own or not LOSS.match(k)}
    if len(bare) < sum(not LOSS.match(key) for key in state):
        return
    while True:
        yield {names.get(key, key): value for key, value in bare.items()}
        if len({key.partition(".")[0] for key in bare}) != 1 or not all("." in k for k in bare):
            return
        bare = {key.partition(".")[2]: value for key, value in bare.items()}
