"""The one search loop: batching, the 8-bit grid, dropping fooled samples and counting passes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.adversarial.balls import Ball
from trigamma.data.dataset import Dataset
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.fast import Accelerated
from trigamma.models.hardware import in_batches
from trigamma.models.tensors import to_tensor

MARGIN = 1e-3
"""How far past the boundary, in logits, a search goes, so that a success replays elsewhere."""


class Rows(SimpleNamespace):
    """A working set: tensors that share their first dimension, and shrink together.

    A method adds its own state as attributes. Several rows may belong to one sample.
    """

    sample: Tensor
    original: Tensor
    label: Tensor

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, which: Tensor | slice) -> "Rows":
        if isinstance(which, slice):
            return Rows(**{name: value[which] for name, value in vars(self).items()})
        index = which.nonzero()[:, 0] if which.dtype == torch.bool else which
        return Rows(**{name: take(value, index) for name, value in vars(self).items()})

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        """The rows of several working sets that hold the same attributes."""
        return Rows(**{n: torch.cat([vars(part)[n] for part in parts]) for n in vars(parts[0])})

    def keep(self, mask: Tensor) -> None:
        """Drop the other rows."""
        if not mask.all():
            vars(self).update(vars(self[mask]))


def take(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, several times faster for channels-last images, which it leaves so."""
    if values.ndim == 4:
        return values.permute(0, 2, 3, 1).index_select(0, index).permute(0, 3, 1, 2)
    return values.index_select(0, index)


Loss = Callable[[Tensor, Rows], Tensor]
"""From scores and their rows, one value a row that the attack wants to raise."""


class Trial(NamedTuple):
    """What the model made of one image for each row."""

    images: Tensor
    scores: Tensor
    margin: Tensor
    """Positive where the prediction is wrong."""


class Search:
    """What an attack sees of the model and of a group of samples.

    Images are float tensors in levels from 0 to 255. Whatever a method does for one sample must
    not depend on the others, so that grouping and sharding change no result.
    """

    def __init__(
        self,
        fast: Accelerated,
        samples: Dataset,
        ball: Ball,
        streams: Sequence[np.random.Generator],
        learned: dict[str, Tensor] | None = None,
    ) -> None:
        self.model, self.batch_size, _ = fast
        self.ball = ball
        self.learned = learned or {}
        self.originals = to_tensor(samples.pixels, self.model.device).float()
        self.labels = torch.tensor(samples.labels, device=self.model.device)
        self.best = self.originals.clone()
        """For each sample, the image within budget that had the highest margin."""
        self.best_margin = self.originals.new_full((len(samples),), -torch.inf)
        self.nonfinite = torch.zeros_like(self.best_margin, dtype=torch.bool)
        """For each sample, whether a gradient held NaN or infinity, which was read as zero."""
        self.forward_passes = 0
        self.backward_passes = 0
        self.columns: dict[str, NDArray[np.generic]] = {}
        """Further results to store with each pair: a value or an 8-bit image for each sample."""
        self._streams = streams
        self._scale = 1 / (255 * self.model.std)
        self._shift = -self.model.mean / self.model.std

    @property
    def fooled(self) -> Tensor:
        """For each sample, whether an image within budget is safely past the boundary."""
        return self.best_margin > MARGIN

    @contextmanager
    def standing_in(self, model: Classifier) -> Iterator["Search"]:
        """A search of the same samples on another model. Only its passes count here."""
        other = copy.copy(self)
        other.model, other.best = model, self.originals.clone()
        other.best_margin = torch.full_like(self.best_margin, -torch.inf)
        other.nonfinite = torch.zeros_like(self.nonfinite)
        other.forward_passes = other.backward_passes = 0
        yield other
        self.forward_passes += other.forward_passes
        self.backward_passes += other.backward_passes

    def start(self) -> Rows:
        """A row for each sample that is not fooled yet."""
        everything = torch.arange(len(self.labels), device=self.labels.device)
        return Rows(sample=everything, original=self.originals, label=self.labels)[~self.fooled]

    def steps(self, rows: Rows, count: int) -> Iterator[int]:
        """Count steps while there is work. Fooled samples leave `rows` before each."""
        for step in range(count):
            rows.keep(~self.fooled[rows.sample])
            if not len(rows):
                return
            yield step

    def climb(
        self,
        rows: Rows,
        count: int,
        loss: Loss,
        review: Callable[["Search", Rows], None] | None = None,
    ) -> Iterator[tuple[Trial, Tensor]]:
        """Try `rows.image` and give the gradient there, for the caller to move it, `count` times.

        The image is projected before each try, and the last one is tried too. `review` sees
        the projected rows first, and may change or drop them.
        """
        for step in self.steps(rows, count + 1):
            rows.image = self.ball.project(rows.image, rows.original)
            if review:
                review(self, rows)
            if not len(rows):
                return
            if step < count:
                yield self.ascend(rows, rows.image, loss, projected=True)
            else:
                self.evaluate(rows, rows.image, projected=True)

    def uniform(self, rows: Rows, *shape: int) -> Tensor:
        """Values in [0, 1) from each row's own stream: an image's worth, or of `shape`."""
        return self._draw(np.random.Generator.random, rows, shape)

    def normal(self, rows: Rows, *shape: int) -> Tensor:
        """Standard normal values from each row's own stream: an image's worth, or of `shape`."""
        return self._draw(np.random.Generator.standard_normal, rows, shape)

    def evaluate(self, rows: Rows, images: Tensor, *, projected: bool = False) -> Trial:
        """Try images, brought within budget and onto the grid, and remember the best."""
        images = self._candidates(rows, images, projected)
        return self.record(rows, images, self.scores(images))

    def settle(self, rows: Rows, images: Tensor) -> None:
        """Give each row's only image straight to the judge, which spares asking about it twice."""
        self.best[rows.sample] = self._candidates(rows, images, projected=False)

    def ascend(
        self, rows: Rows, images: Tensor, loss: Loss, *, projected: bool = False
    ) -> tuple[Trial, Tensor]:
        """As `evaluate`, and also the gradient of `loss` at the images that were tried."""
        images = self._candidates(rows, images, projected)
        scores, gradient = self.gradients(rows, images, loss)
        return self.record(rows, images, scores), gradient

    @torch.no_grad()
    def scores(self, images: Tensor) -> Tensor:
        """Scores of any images, in or out of budget. Nothing is remembered."""
        self.forward_passes += len(images)
        return torch.cat(
            self._batched(images, lambda p: self.model.logits(self._inputs(images[p])))
        )

    @torch.enable_grad()
    def gradients(self, rows: Rows, images: Tensor, loss: Loss) -> tuple[Tensor, Tensor]:
        """Scores of any images, and the gradient of `loss`. Nothing is remembered."""
        self.forward_passes += len(images)
        self.backward_passes += len(images)
        gradient = torch.empty_like(images)

        def differentiate(part: slice) -> Tensor:
            inputs = self._inputs(images[part]).requires_grad_()
            batch = self.model.logits(inputs)
            if batch.requires_grad:
                (slope,) = torch.autograd.grad(loss(batch, rows[part]).sum(), inputs)
                torch.mul(slope, self._scale, out=gradient[part])
            else:
                gradient[part] = 0
            return batch.detach()

        scores = self._batched(images, differentiate)
        if not (finite := gradient.sum((1, 2, 3)).isfinite()).all():
            self.nonfinite[rows.sample[~finite]] = True
            gradient.nan_to_num_(0, 0, 0)
        return torch.cat(scores), gradient

    def record(self, rows: Rows, images: Tensor, scores: Tensor) -> Trial:
        """Remember the best of images that are already within budget and on the grid."""
        margin = task.margin(scores, rows.label)
        # NaN scores go on to the judge, which stops the run: they must not count as resistance.
        rank = margin.nan_to_num(torch.inf, torch.inf, torch.finfo(margin.dtype).min)
        highest = self.best_margin.scatter_reduce(0, rows.sample, rank, "amax")
        better = ((rank == highest[rows.sample]) & (rank > self.best_margin[rows.sample])).nonzero()
        if len(better):
            first = torch.full_like(highest, len(rows), dtype=torch.long)
            first.scatter_reduce_(0, rows.sample[better[:, 0]], better[:, 0], "amin")
            winners = first[first < len(rows)]
            self.best.permute(0, 2, 3, 1).index_copy_(
                0, rows.sample[winners], take(images, winners).permute(0, 2, 3, 1)
            )
            self.best_margin = highest
        return Trial(images, scores, margin)

    def _candidates(self, rows: Rows, images: Tensor, projected: bool) -> Tensor:
        if not projected:
            images = self.ball.project(images, rows.original)
        return self.ball.snap(images, rows.original)

    def _inputs(self, images: Tensor) -> Tensor:
        return torch.addcmul(self._shift, images.detach(), self._scale)

    def _batched(self, images: Tensor, work: Callable[[slice], Tensor]) -> list[Tensor]:
        results, self.batch_size = in_batches(len(images), self.batch_size, work)
        return results

    def _draw(self, draw: Callable[..., object], rows: Rows, shape: tuple[int, ...]) -> Tensor:
        _, channels, height, width = self.originals.shape
        values = np.empty((len(rows), *(shape or (height, width, channels))), np.float32)
        for row, sample in zip(values, rows.sample.tolist(), strict=True):
            draw(self._streams[sample], dtype=np.float32, out=row)
        drawn = torch.from_numpy(values).to(self.originals.device)
        return drawn if shape else drawn.permute(0, 3, 1, 2)
