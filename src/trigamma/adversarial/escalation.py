"""The stages of `ensemble`. Each sample goes only as far as its own progress warrants."""

import numpy as np
import torch
from torch import Tensor

from trigamma.adversarial import plan, pursuit, squares
from trigamma.adversarial.balls import LinfBall
from trigamma.adversarial.bypass import bypassed
from trigamma.adversarial.search import Rows, Search, take
from trigamma.models import task

STAGES = ("", "ascent", "rivals", "bypass", "restarts", "squares")
NEAR, NARROWING = 0.35, 0.7
"""The share of its margin that a sample may have left in the first round, and its factor."""
FAR = 0.7
"""The share beyond which a sample with sound gradients gets no restart at all."""
SIDES = (1 / 3, 1 / 6, 1 / 4, 1 / 10, 1 / 5, 1 / 8)
"""Of successive squares, as shares of the image's side. They halve over the first rounds."""
WIDTH = 8
"""Squares tried at once on an image that few of them will improve."""


class Escalation:
    """One search's samples on their way through the stages. Masks have a value for each."""

    def __init__(self, search: Search, rivals: int, rounds: int) -> None:
        self.search, self.rivals, self.rounds = search, rivals, rounds
        self.stage = torch.zeros_like(search.best_margin, dtype=torch.long)
        self.misled = torch.zeros_like(search.fooled)
        """Whether gradients were seen to mislead."""
        self.blind = torch.zeros_like(search.fooled)
        """Whether they gave next to nothing."""
        self.clean = torch.empty(0)
        """Each rival's margin on the original."""

    def run(self) -> None:
        """Attack every sample, and store how each fared."""
        if not self.search.fooled.all():
            self.follow_gradients(~self.search.fooled)
            self.persist(~self._bypass())
        self.search.columns["broken_by"] = np.array(STAGES)[self.stage.cpu().numpy()]
        self.search.columns["gradients_mislead"] = self.misled.cpu().numpy()

    def follow_gradients(self, chosen: Tensor) -> None:
        """Climb towards any rival, then towards each, and carry on with the leaders."""
        search, rows = self.search, self.search.start()
        rows.keep(chosen[rows.sample])
        general = pursuit.set_out(search, rows)
        self.clean = rows.clean.new_zeros(len(chosen), rows.clean.shape[1])
        self.clean[rows.sample] = rows.clean
        promised = torch.zeros_like(search.best_margin)
        promised[rows.sample] = general.promise
        pursuit.advance(search, general, range(1, plan.GENERAL))
        self._credit("ascent")

        if len(rows := self._rows(promised > 0)):
            rows.targets = self._ranked(rows, self.rivals, rows.clean)
            lines = [general]
            for rank in search.steps(rows, rows.targets.shape[1]):
                lines.append(pursuit.aim(search, rows, rows.targets[:, rank], rows.original))
                pursuit.advance(search, lines[-1], range(plan.SCREEN))
            pursuit.race(search, Rows.joined(lines), plan.HEATS, plan.SCREEN)
            self._credit("rivals")

        gained = search.best_margin - self.clean.amax(1)
        self.blind = chosen & ~search.fooled & ((promised == 0) | (gained < promised / 4))
        self.misled |= self.blind | search.nonfinite

    def persist(self, chosen: Tensor) -> None:
        """Rounds of restarts and random squares, for samples that are near or still gaining."""
        search, whole = self.search, -self.clean.amax(1)
        gaining = self._probe(chosen, whole)
        favoured, idle = torch.zeros_like(chosen), torch.zeros_like(self.stage)
        for number in range(self.rounds):
            before = search.best_margin
            near = -before < whole * NEAR * NARROWING**number * (1 + self.misled)
            chosen = chosen & ~search.fooled & (gaining | near) & (idle < 3)
            if not chosen.any():
                return
            self._restart(chosen, number)
            between = search.best_margin
            self._scatter(chosen & ~self.blind, plan.SQUARES, WIDTH, number + 1)
            self._scatter(chosen & ~self.blind & favoured, 2 * plan.SQUARES, WIDTH, number + 1)
            self._scatter(chosen & self.blind, plan.BLIND_SQUARES, 1, number)
            favoured = search.best_margin - between > (between - before).maximum(whole / 100)
            self.misled |= favoured
            gain, left = search.best_margin - before, -search.best_margin
            gaining = 4 * gain > left
            idle = torch.where(30 * gain > left, 0, idle + 1)

    def _probe(self, chosen: Tensor, whole: Tensor) -> Tensor:
        """Check the gradients against squares and a far start. Gives the samples that fail."""
        search, before = self.search, self.search.best_margin
        notable = (before + whole).clamp_min(whole / 10) / 10
        self._scatter(chosen & ~self.blind, plan.PROBE, WIDTH, 0)
        self.blind |= search.best_margin - before > notable
        if len(rows := self._rows(chosen & (self.misled | (-before < FAR * whole)))):
            target = self._ranked(rows, 1)[:, 0]
            lines = pursuit.from_outside(search, rows, target, plan.CONTRACTION)
            pursuit.race(search, lines, plan.RESTART_HEATS[:1], 0)
            self._credit("restarts")
        failed = self.blind | (search.best_margin - before > notable)
        self.misled |= failed
        return failed

    def _bypass(self) -> Tensor:
        """Attack again through `Bypass` where that may help. Gives the samples that are done."""
        search, settled = self.search, torch.zeros_like(self.blind)
        if not len(rows := self._rows(~settled)):
            return settled
        with search.standing_in(bypassed(search.model)) as view:
            clean = task.rivals(view.scores(rows.original), rows.label)
            reached = task.margin(view.scores(take(search.best, rows.sample)), rows.label)
            inside = torch.column_stack([clean, reached])
            outside = torch.column_stack([rows.clean, search.best_margin[rows.sample]])
            self.misled[rows.sample[~_proportional(inside, outside)]] = True
            if not (chosen := self.misled & ~search.fooled).any():
                return settled
            again = Escalation(view, self.rivals, self.rounds)
            again.follow_gradients(chosen)
            again.persist(chosen & ~again.blind)
        rows = self._rows(chosen)
        margin = search.evaluate(rows, take(view.best, rows.sample), projected=True).margin
        self._credit("bypass")
        self.blind &= again.blind | view.fooled
        # Where the bypass gives the model's own scores, its rounds were the model's too.
        settled[rows.sample] = margin.isclose(view.best_margin[rows.sample], rtol=1e-3, atol=0)
        return settled & ~again.blind

    def _restart(self, chosen: Tensor, number: int) -> None:
        """Climb from three starts: near the best image, far from it, and outside the budget."""
        search, rows = self.search, self._rows(chosen)
        best, ranked = take(search.best, rows.sample), self._ranked(rows, 3)
        corner = rows.original + search.ball.radius * search.ball.steepest(search.normal(rows))
        shaken = corner.where(search.uniform(rows) < 0.1, best)
        target = ranked[:, 0] if number % 2 else torch.full_like(rows.sample, pursuit.ANY)
        other = ranked[:, (number + 1) % ranked.shape[1]]
        lines = [
            pursuit.aim(search, rows, ranked[:, 0], shaken, stride=0.3),
            pursuit.aim(search, rows, target, self._propose(rows, best, 0.4)),
            pursuit.from_outside(search, rows, other, plan.CONTRACTION),
        ]
        pursuit.race(search, Rows.joined(lines), plan.RESTART_HEATS, 0)
        self._credit("restarts")

    def _scatter(self, chosen: Tensor, queries: int, width: int, number: int) -> None:
        """Change random squares of the best image, `width` at a time, without gradients."""
        search, rows = self.search, self.search.start()
        rows = rows[chosen[rows.sample].nonzero()[:, 0].repeat_interleave(width)]
        for step in search.steps(rows, queries // width):
            share = SIDES[step % len(SIDES)] / (1 + min(number, 4) / 4)
            search.evaluate(rows, self._propose(rows, take(search.best, rows.sample), share))
        self._credit("squares")

    def _propose(self, rows: Rows, images: Tensor, share: float) -> Tensor:
        ball, (_, channels, *sides) = self.search.ball, images.shape
        draws = self.search.uniform(rows, squares.PLACING + channels)
        linf = isinstance(ball, LinfBall)
        side = min(max(round(share * min(sides)), 1 if linf else 3), *sides)
        change = squares.repaint if linf else squares.shift_mass
        return change(images - rows.original, side, ball.radius, draws).add_(rows.original)

    def _ranked(self, rows: Rows, count: int, prior: Tensor | float = 0) -> Tensor:
        """The leading rivals on each row's best image."""
        scores = self.search.scores(take(self.search.best, rows.sample))
        count = min(count, scores.shape[1] - (rows.label.ndim == 1))
        return (task.rivals(scores, rows.label) + prior).topk(count).indices

    def _rows(self, chosen: Tensor) -> Rows:
        rows = self.search.start()
        rows.keep(chosen[rows.sample])
        rows.clean = self.clean[rows.sample]
        return rows

    def _credit(self, stage: str) -> None:
        self.stage[self.search.fooled & (self.stage == 0)] = STAGES.index(stage)


def _proportional(first: Tensor, second: Tensor) -> Tensor:
    first, second = (values.nan_to_num(0, 0, 0).double() for values in (first, second))
    return torch.cosine_similarity(first, second, eps=1e-100) > 1 - 1e-6
