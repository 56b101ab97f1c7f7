"""DeepFool, C&W and DDN on ResNet-20 at L2 0.5, beside Foolbox, torchattacks and ART.

Each peer has its own default settings, except as `PEERS` states. The fastest is tried at further
batch sizes. An image counts if, once saved, it is misclassified and within the budget. The peers'
C&W and DDN go on to shorten a change that already succeeds, where trigamma's stop.
"""

from operator import itemgetter

import numpy as np
import torchattacks
from art.attacks import evasion
from foolbox import attacks

from benchmarks import harness, peers, reference
from trigamma.adversarial.attack import Attack
from trigamma.adversarial.craft import craft
from trigamma.data.distances import norms

EPSILON = 0.5
BATCHES = (16, 4, 64)


def foolbox(attack):
    return peers.foolbox(lambda *_: attack)


def torchattack(kind):
    return peers.torchattack(lambda _ours, _epsilon, model: kind(model))


def art(kind, **settings):
    return peers.art(lambda _ours, _epsilon, model: kind(model, verbose=False, **settings))


# Foolbox's and ART's defaults for C&W take minutes to hours. Cutting them favours the peer.
PEERS = {
    "deepfool": {
        "Foolbox (50 steps, 10 classes)": foolbox(attacks.L2DeepFoolAttack()),
        "torchattacks (50 steps)": torchattack(torchattacks.DeepFool),
        "ART (10 classes; 10 steps, not 100)": art(evasion.DeepFool, max_iter=10),
    },
    "carlini_wagner": {
        "Foolbox (c = 1; 1 × 50 steps, not 9 × 10,000)": foolbox(
            attacks.L2CarliniWagnerAttack(1, steps=50, initial_const=1)
        ),
        "torchattacks (c = 1, 50 steps)": torchattack(torchattacks.CW),
        "ART (c = 1; 1 × 10 steps, not 10 × 10)": art(
            evasion.CarliniL2Method, binary_search_steps=1, initial_const=1.0
        ),
    },
    "ddn": {"Foolbox (100 steps)": foolbox(attacks.DDNAttack())},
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


def compare(method, model, seeds):
    attack = Attack.named(method)(method=method, norm="l2", epsilon=EPSILON)

    def run_peer(name, batch):
        plain, peer = harness.Plain(model), PEERS[method][name]
        seconds, images = harness.timed(lambda: peers.run(peer, attack, plain, seeds, batch))
        return describe(model, seeds, images, seconds, plain.passes) | {"Batch": batch}

    seconds, pairs = harness.timed(lambda: craft(model, seeds, attack))
    passes = pairs.forward_passes + pairs.backward_passes
    results = {name: run_peer(name, BATCHES[0]) for name in PEERS[method]}
    fastest = min(results, key=lambda name: results[name]["Seconds"])
    others = [run_peer(fastest, batch) for batch in BATCHES[1:]]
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
