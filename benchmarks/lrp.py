"""LRP heatmaps beside Zennit's, and the LRP-guided attack beside its two controls."""

import copy
from types import MethodType

import torch
import torchvision
from torch import nn
from zennit.canonizers import SequentialMergeBatchNorm
from zennit.composites import EpsilonPlus
from zennit.core import Composite
from zennit.layer import Sum
from zennit.rules import Epsilon, WSquare
from zennit.torchvision import ResNetCanonizer

from benchmarks import harness, reference
from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.lrp import LRP, label_signs
from trigamma.adversarial.relevance import Explained
from trigamma.adversarial.relevance_rules import EPSILON
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import to_tensor

RESNET20, VGG = "resnet20-12fca82f.th", "badnets_8_02_ckpt.pth"
# Checkpoint and levels of budget.
ATTACKS = [(RESNET20, 1), (RESNET20, 8), (VGG, 2), ("cifar_cnn_a_adv.model", 8)]


def block_with_sum(block, x):
    branch = block.bn2(block.conv2(block.bn1(block.conv1(x)).relu()))
    if block.extra:
        x = nn.functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, block.extra, block.extra))
    return block.sum(torch.stack([branch, x], -1)).relu()


def resnet20_as_modules(network):
    """Zennit sees only modules, so the sums and the mean must be rewritten for it."""
    blocks = copy.deepcopy([*network.layer1, *network.layer2, *network.layer3])
    for block in blocks:
        block.sum, block.forward = Sum(), MethodType(block_with_sum, block)
    stem = [*copy.deepcopy([network.conv1, network.bn1]), nn.ReLU()]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), network.linear)


def run_zennit(network, canonizer, inputs, labels, batch):
    first = next(module for module in network.modules() if isinstance(module, nn.Conv2d))
    usual = EpsilonPlus(EPSILON, EPSILON, zero_params="bias")

    def rule(context, name, module):
        if module is first:
            return WSquare(EPSILON, zero_params="bias")
        if isinstance(module, nn.Linear):
            return Epsilon(EPSILON)
        return usual.module_map(context, name, module)

    maps = []
    with Composite(rule, [canonizer]).context(network):
        network.requires_grad_(False)
        for x, y in zip(inputs.split(batch), labels.split(batch), strict=True):
            x = x.contiguous().requires_grad_()
            scores = network(x)
            maps.append(torch.autograd.grad(scores, x, scores.detach() * label_signs(scores, y))[0])
    return torch.cat(maps).sum(1)


def run_trigamma(fast, levels, labels):
    maps = []
    for x, y in zip(levels.split(fast.batch_size), labels.split(fast.batch_size), strict=True):
        explained = Explained(fast.model, x)
        scores = explained.scores.detach()
        maps.append(explained.relevance(scores * label_signs(scores, y)))
    return torch.cat(maps).sum(1)


def compare_heatmaps(name, model, pixels, network, canonizer):
    levels, labels = to_tensor(pixels, model.device).float(), torch.tensor(model.predict(pixels))
    fast, inputs = accelerate(model, pixels), model.normalise(levels)
    seconds, ours = harness.timed(lambda: run_trigamma(fast, levels, labels), 2)
    runs = [
        harness.timed(lambda b=batch: run_zennit(network, canonizer, inputs, labels, b), 2)
        for batch in {max(1, len(pixels) // parts) for parts in (1, 4, 8)}
    ]
    peer_seconds, theirs = min(runs, key=lambda run: run[0])
    masks = [maps > maps.mean((1, 2), keepdim=True) for maps in (ours, theirs)]
    errors = (ours - theirs).norm(dim=(1, 2)) / theirs.norm(dim=(1, 2))
    return {
        "Heatmaps": f"{name}, {len(pixels)} images",
        "Zennit, s": peer_seconds,
        "trigamma, s": seconds,
        "Speed-up": peer_seconds / seconds,
        "Median relative error": errors.median().item(),
        "Mask pixels that agree": f"{(masks[0] == masks[1]).float().mean():.3%}",
    }


def heatmap_cases(folder, count):
    cifar = reference.load_data(folder, "cifar10_test").pixels[:count]
    model = reference.load_model(folder, RESNET20)
    yield "ResNet-20", model, cifar, resnet20_as_modules(model.network), SequentialMergeBatchNorm()
    model = reference.load_model(folder, VGG)
    yield "VGG with ELU", model, cifar, copy.deepcopy(model.network), SequentialMergeBatchNorm()
    torch.manual_seed(0)
    model = Classifier(torchvision.models.resnet18(), **reference.IMAGENET).eval()
    photos = reference.load_data(folder, "imagenet_photos").pixels[: max(2, count // 16)]
    yield "ResNet-18, untrained", model, photos, copy.deepcopy(model.network), ResNetCanonizer()


def compare_attacks(folder, checkpoint, levels, count):
    model = reference.load_model(folder, checkpoint)
    seeds = reference.correct(model, reference.load_data(folder, "cifar10_test")[:count])
    attack = LRP(method="lrp", epsilon=levels / 255)
    row = {"Fooled / pixels changed": f"{checkpoint}, {levels}/255, {len(seeds)} images"}
    for name, variant in {"lrp": attack, **attack.controls()}.items():
        pairs = craft(model, seeds, variant)
        changed = (pairs.images != seeds.pixels).any(3).mean()
        row[name] = f"{1 - pairs.resisted.mean():.1%} / {changed:.1%}"
    return row


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--images", type=int, default=256)
    options = parser.parse_args()
    harness.begin(options.threads)
    folder, count = options.reference, options.images
    harness.show([compare_heatmaps(*case) for case in heatmap_cases(folder, count)])
    harness.show([compare_attacks(folder, *case, count) for case in ATTACKS])


if __name__ == "__main__":
    main()
