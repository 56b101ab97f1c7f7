"""A ResNet-18 gradient step of the search loop, against the machine's rate on matrix products."""

import torch
import torchvision
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import harness, reference
from trigamma.adversarial.balls import LinfBall
from trigamma.adversarial.moves import cross_entropy
from trigamma.adversarial.search import Search
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate

SIDE = 2048


def main():
    options = harness.options(__doc__).parse_args()
    harness.begin(options.threads)
    model = Classifier(torchvision.models.resnet18(), **reference.IMAGENET).eval()
    photos = reference.load_data(options.reference, "imagenet_photos")[:16]
    search = Search(accelerate(model, photos.pixels), photos, LinfBall(4), [])
    rows = search.start()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        model(rows.original[:1])
    # The gradient of the input costs each layer as much as its output does.
    work = 2 * counter.get_total_flops() * len(rows)
    step = harness.timed(lambda: search.gradients(rows, rows.original, cross_entropy), 4)[0]
    matrix = torch.randn(SIDE, SIDE)
    product = 2 * SIDE**3 / harness.timed(lambda: matrix @ matrix, 6)[0]
    rates = {"Step, GFLOP/s": work / step / 1e9, "Product, GFLOP/s": product / 1e9}
    harness.show([rates | {"Share": work / step / product}])


if __name__ == "__main__":
    main()
