"""DeepFool, C&W and DDN on ResNet-20 at L2 0.5, beside Foolbox, torchattacks and ART.

Each peer has its own default settings, except as `PEERS` states. The fastest is tried at further
batch sizes. An image counts if, once saved, it is misclassified and within the budget. The peers'
C&W and DDN go on to shorten a change that already succeeds, where trigamma's stop.
"""

from operator import itemgetter

import foolbox
import numpy as np
import torch
import torchattacks
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier

from benchmarks import harness, reference
from trigamma.adversarial.attack import Attack
from trigamma.adversarial.craft import craft
from trigamma.data.distances import norms

EPSILON = 0.5
BATCHES = (16, 4, 64)


def with_foolbox(attack):
    def run(model, x, y):
        wrapped = foolbox.PyTorchModel(model, bounds=(0, 1), device="cpu")
        return attack(wrapped, x, y, epsilons=EPSILON)[1]

    return run


def with_torchattacks(kind):
    return lambda model, x, y: kind(model)(x, y)


def with_art(kind, **settings):
    def run(model, x, y):
        loss = torch.nn.CrossEntropyLoss()
        wrapped = PyTorchClassifier(
            model, loss, x.shape[1:], 10, clip_values=(0, 1), device_type="cpu"
        )
        attack = kind(wrapped, batch_size=len(x), verbose=False, **settings)
        return attack.generate(x.numpy(), y.numpy())

    return run


# Foolbox's and ART's defaults for C&W take minutes to hours. Cutting them favours the peer.
PEERS = {
    "deepfool": {
        "Foolbox (50 steps, 10 classes)": with_foolbox(foolbox.attacks.L2DeepFoolAttack()),
        "torchattacks (50 steps)": with_torchattacks(torchattacks.DeepFool),
        "ART (10 classes; 10 steps, not 100)": with_art(evasion.DeepFool, max_iter=10),
    },
    "carlini_wagner": {
        "Foolbox (c = 1; 1 × 50 steps, not 9 × 10,000)": with_foolbox(
            foolbox.attacks.L2CarliniWagnerAttack(1, steps=50, initial_const=1)
        ),
        "torchattacks (c = 1, 50 steps)": with_torchattacks(torchattacks.CW),
        "ART (c = 1; 1 × 10 steps, not 10 × 10)": with_art(
            evasion.CarliniL2Method, binary_search_steps=1, initial_const=1.0
        ),
    },
    "ddn": {"Foolbox (100 steps)": with_foolbox(foolbox.attacks.DDNAttack())},
}


def describe(model, seeds, images, seconds, passes):
    lengths = norms(seeds.pixels, images)["l2"]
    fooled = (model.predict(images) != seeds.labels) & (lengths <= EPSILON)
    return {
        "Fooled": f"{fooled.sum()} of {len(seeds)}",
        "Median L2": np.median(lengths[fooled]) if fooled.any() else None,
        "Passes an image": round(passes / len(seeds)),
        "Seconds": seconds,
    }


def run_peer(peer, model, seeds, batch):
    plain, (x, y) = harness.Plain(model), harness.as_floats(seeds)
    parts = list(zip(x.split(batch), y.split(batch), strict=True))
    seconds, results = harness.timed(lambda: [peer(plain, *part) for part in parts])
    images = np.concatenate([harness.saved(result) for result in results])
    return describe(model, seeds, images, seconds, plain.passes) | {"Batch": batch}


def compare(method, model, seeds):
    attack = Attack.named(method)(method=method, norm="l2", epsilon=EPSILON)
    seconds, pairs = harness.timed(lambda: craft(model, seeds, attack))
    passes = pairs.forward_passes + pairs.backward_passes
    peers = PEERS[method]
    results = {name: run_peer(peer, model, seeds, BATCHES[0]) for name, peer in peers.items()}
    fastest = min(results, key=lambda name: results[name]["Seconds"])
    others = [run_peer(peers[fastest], model, seeds, batch) for batch in BATCHES[1:]]
    results[fastest] = min(results[fastest], *others, key=itemgetter("Seconds"))
    results["trigamma"] = describe(model, seeds, pairs.images, seconds, passes)
    harness.show([{method: name, **result} for name, result in results.items()])
    return {
        "Method": method,
        "Fooled, %": 100 * (1 - pairs.resisted.mean()),
        "Speed-up over the fastest peer": results[fastest]["Seconds"] / seconds,
    }


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--images", type=int, default=128, help="The correct ones are attacked.")
    options = parser.parse_args()
    harness.begin(options.threads)
    model = reference.load_model(options.reference, "resnet20-12fca82f.th")
    data = reference.load_data(options.reference, "cifar10_test")[: options.images]
    seeds = reference.correct(model, data)
    # Imports and kernel set-up that happen once must not be charged to whoever runs first.
    torchattacks.CW(harness.Plain(model), steps=1)(*harness.as_floats(seeds[:2]))
    harness.show([compare(method, model, seeds) for method in PEERS])


if __name__ == "__main__":
    main()
