"""Step 4: the search that coverage guides, and its unguided control."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trigamma.coverage.breeding import Breeder, Group, Mutant
from trigamma.coverage.settings import Generation
from trigamma.randomness import stream

ROUNDS = 50
"""The budget is spent in about this many, with passes in each between the next two limits."""
LEAST_ROUND, MOST_ROUND = 8, 256
FRESH = 0.3
"""The share of parents that are seeds. The others are waiting mutants."""
MEMORY = 0.8
"""What is left of a mutator's record after a round."""
CURIOSITY = 0.2
"""The share of choices of a mutator that ignore the records."""
BARREN_ROUNDS = 20
"""The control gives up after so many rounds in which nothing was within the bound."""

Stop = Literal["budget", "plateau"]


@dataclass
class Ledger:
    """The neurons covered so far, and the mutants that were kept."""

    covered: NDArray[np.bool_]
    breeder: Breeder
    kept: list[Mutant] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.covered = self.covered.copy()
        # Neuron 0 stands for a channel that covers nothing.
        self.covered[0] = True

    def gains(self, groups: list[Group]) -> NDArray[np.int64]:
        """How many new neurons each would add."""
        new = [len(g.neurons) - np.count_nonzero(self.covered[g.neurons]) for g in groups]
        return np.array(new, np.int64)

    def enter(self, group: Group, keep: bool = True) -> None:
        """Count a group's neurons. Its gain is booked to its last member."""
        self.breeder.trials[group.members[-1].trial]["gain"] = int(self.gains([group])[0])
        self.covered[group.neurons] = True
        for member in group.members if keep else ():
            self.breeder.trials[member.trial]["kept"] = True
            self.kept.append(member)


class Guide:
    """Chooses seeds and mutators by what they have gained."""

    def __init__(self, breeder: Breeder, seeds: NDArray[np.int64]) -> None:
        self._breeder, self._seeds = breeder, seeds
        self._rng = stream(breeder.seed, breeder.purpose)
        self._rows = {int(sample): row for row, sample in enumerate(seeds)}
        self._seed_gains, self._seed_tries = np.zeros((2, len(seeds)))
        self._gains, self._costs = np.zeros((2, len(breeder.mutators.names)))

    def breed(self, count: int, waiting: list[Group]) -> list[Group]:
        """A round's candidates. `waiting` has the most promising first."""
        breeder, names = self._breeder, self._breeder.mutators.names
        fresh = math.ceil(count * FRESH) if waiting else count
        mean = (self._seed_gains.sum() + 1) / (self._seed_tries.sum() + 1)
        # A seed starts as if it had once gained twice the mean, so that untried ones get a turn.
        promise = (self._seed_gains + 2 * mean) / (self._seed_tries + 1)
        rows = self._rng.choice(len(self._seeds), fresh, p=_shares(promise))
        parents = [breeder.original(sample) for sample in self._seeds[rows]]
        for rank in (len(waiting) * self._rng.random(count - fresh) ** 2).astype(int):
            parents.append(waiting[rank].members[self._rng.integers(breeder.group_size)])

        rates = (self._gains + 1) / (self._costs + 1)
        shares = (1 - CURIOSITY) * _shares(rates) + CURIOSITY / len(names)
        chosen = [names[i] for i in self._rng.choice(len(names), count, p=shares)]
        before = breeder.passes.copy()
        groups = breeder.breed(parents, chosen)
        np.add.at(self._seed_tries, [self._rows[parent.sample_id] for parent in parents], 1)
        costs = [max(chosen.count(name), breeder.passes[name] - before[name]) for name in names]
        self._gains, self._costs = MEMORY * self._gains, MEMORY * self._costs + costs
        return groups

    def reward(self, groups: list[Group], gains: NDArray[np.int64]) -> None:
        """Credit each candidate's seed and mutator."""
        names = self._breeder.mutators.names
        for group, gain in zip(groups, gains / self._breeder.group_size, strict=True):
            for member in group.members:
                self._seed_gains[self._rows[member.sample_id]] += gain
                self._gains[names.index(member.lineage[-1])] += gain


def guided(ledger: Ledger, seeds: NDArray[np.int64], settings: Generation, budget: int) -> Stop:
    """Fill the ledger with the mutants that add most.

    Candidates that add anything wait, and may be mutated further. The best are kept at the pace
    at which the budget is spent, so that the places are not all gone to the first that came.
    """
    breeder, size = ledger.breeder, settings.group_size
    guide, count, places = Guide(breeder, seeds), _round(budget, size), settings.mutants // size
    waiting: list[Group] = []
    idle = 0
    while True:
        groups = guide.breed(_affordable(breeder, count, budget), waiting)
        guide.reward(groups, gains := ledger.gains(groups))
        idle = 0 if gains.any() else idle + 1
        spent = min(1, breeder.passes.total() / budget)
        last = spent == 1 or idle >= settings.patience
        waiting = _ranked(ledger, waiting + groups)
        while waiting and len(ledger.kept) // size < int(places * (1 if last else spent)):
            ledger.enter(waiting[0])
            waiting = _ranked(ledger, waiting[1:])
        if last:
            return "budget" if spent == 1 else "plateau"
        del waiting[max(count // size, places) :]


def unguided(ledger: Ledger, seeds: NDArray[np.int64], mutants: int, budget: int) -> None:
    """Mutate seeds at random, and count every mutant. The first `mutants` are kept.

    It goes on until it has spent `budget` too, for the comparison at equal passes.
    """
    breeder, barren = ledger.breeder, 0
    rng, count = stream(breeder.seed, breeder.purpose), _round(budget, breeder.group_size)
    latest: dict[int, Mutant] = {}
    while len(ledger.kept) < mutants or breeder.passes.total() < budget:
        size = _affordable(breeder, count, math.inf if len(ledger.kept) < mutants else budget)
        parents = [
            latest[sample]
            if sample in latest and rng.random() > FRESH
            else breeder.original(sample)
            for sample in rng.choice(seeds, size).tolist()
        ]
        groups = breeder.breed(parents, rng.choice(breeder.mutators.names, size).tolist())
        for group in groups:
            ledger.enter(group, keep=len(ledger.kept) < mutants)
            latest |= {member.sample_id: member for member in group.members}
        if (barren := 0 if groups else barren + 1) >= BARREN_ROUNDS:
            return


def _ranked(ledger: Ledger, groups: list[Group]) -> list[Group]:
    gains = ledger.gains(groups)
    return [groups[i] for i in np.argsort(-gains, kind="stable") if gains[i]]


def _shares(merit: NDArray[np.float64]) -> NDArray[np.float64]:
    """Squared, since only the best candidates are kept, not the average one."""
    return merit**2 / (merit**2).sum()


def _round(budget: int, group_size: int) -> int:
    return max(2 * group_size, LEAST_ROUND, min(MOST_ROUND, budget // ROUNDS))


def _affordable(breeder: Breeder, count: int, budget: float) -> int:
    """Candidates for a round, at their cost so far. The first is small, to learn that cost."""
    spent, attempts = breeder.passes.total(), breeder.attempts.total()
    passes = min(count, budget - spent) if attempts else min(LEAST_ROUND, budget)
    return max(2 * breeder.group_size, math.ceil(passes / max(1, spent / max(1, attempts))))
