"""The same attacks in other libraries, with the settings that trigamma's are given.

A peer is a function of our attack's settings, the budget, a model on [0, 1], images and labels.
"""

import torch
import torchattacks
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier
from foolbox import PyTorchModel, attacks, distances
from pyautoattack import AutoAttack
from pyautoattack.autopgd_base import APGDAttack

from benchmarks import harness
from trigamma.adversarial.budget import SLACK
from trigamma.data.distances import norms


def foolbox(make):
    def run(ours, epsilon, model, x, y):
        wrapped, shape = PyTorchModel(model, (0, 1), "cpu"), (*x.shape[2:], x.shape[1])
        return make(ours, shape)(wrapped, x, y, epsilons=epsilon)[1]

    return run


def torchattack(make):
    return lambda ours, epsilon, model, x, y: make(ours, epsilon, model)(x, y)


def art(make):
    def run(ours, epsilon, model, x, y):
        wrapped = PyTorchClassifier(
            model,
            torch.nn.CrossEntropyLoss(),
            x.shape[1:],
            model.classes,
            clip_values=(0, 1),
            device_type="cpu",
        )
        attack = make(ours, epsilon, wrapped)
        attack.set_params(batch_size=max(len(x), attack.batch_size))
        return torch.tensor(attack.generate(x.numpy(), y.numpy()))

    return run


def autoattack(ours, epsilon, model, x, y):
    whole = AutoAttack(model, norm=ours.norm.capitalize(), eps=epsilon, seed=0, device="cpu")
    return whole.run_standard_evaluation(x, y)[0]


def autoattack_apgd(ours, epsilon, model, x, y):
    return APGDAttack(model, n_iter=ours.steps, eps=epsilon, seed=0, device="cpu").perturb(x, y)


PEERS = {
    "gaussian": {
        "Foolbox": foolbox(
            lambda a, _: attacks.L2RepeatedAdditiveGaussianNoiseAttack(repeats=a.draws)
        )
    },
    "uniform": {
        "Foolbox": foolbox(
            lambda a, _: attacks.LinfRepeatedAdditiveUniformNoiseAttack(repeats=a.draws)
        )
    },
    "blur": {
        "Foolbox": foolbox(
            lambda a, shape: attacks.GaussianBlurAttack(
                distance=distances.l2, steps=a.draws, max_sigma=a.widest(shape)
            )
        )
    },
    "rotation": {"Foolbox": foolbox(lambda a, _: attacks.SpatialAttack(0, a.degrees, 1, a.draws))},
    "shift": {
        "Foolbox": foolbox(
            lambda a, shape: attacks.SpatialAttack(
                a.longest(shape), 0, grid_search=False, random_steps=a.draws
            )
        )
    },
    "fgsm": {
        "torchattacks": torchattack(lambda _, e, m: torchattacks.FGSM(m, e)),
        "Foolbox": foolbox(lambda *_: attacks.FGSM()),
        "ART": art(lambda _, e, m: evasion.FastGradientMethod(m, eps=e)),
    },
    "pgd": {
        "torchattacks": torchattack(lambda a, e, m: torchattacks.PGD(m, e, e / 4, a.steps)),
        "Foolbox": foolbox(lambda a, _: attacks.LinfPGD(rel_stepsize=0.25, steps=a.steps)),
        "ART": art(
            lambda a, e, m: evasion.ProjectedGradientDescentPyTorch(
                m, eps=e, eps_step=e / 4, max_iter=a.steps, num_random_init=1, verbose=False
            )
        ),
    },
    "momentum": {
        "torchattacks": torchattack(
            lambda a, e, m: torchattacks.MIFGSM(m, e, e / a.steps, a.steps)
        ),
        "Foolbox": foolbox(
            lambda a, _: attacks.LinfMomentumIterativeFastGradientMethod(
                rel_stepsize=1 / a.steps, steps=a.steps
            )
        ),
    },
    "apgd": {
        "AutoAttack": autoattack_apgd,
        "torchattacks": torchattack(lambda a, e, m: torchattacks.APGD(m, eps=e, steps=a.steps)),
    },
    "carlini_wagner": {
        # It has no search for the constant, so it gets the steps of one round.
        "torchattacks": torchattack(lambda a, _, m: torchattacks.CW(m, steps=a.steps)),
        "Foolbox": foolbox(
            lambda a, _: attacks.L2CarliniWagnerAttack(a.rounds, a.steps, initial_const=1)
        ),
    },
    "ddn": {"Foolbox": foolbox(lambda a, _: attacks.DDNAttack(steps=a.steps))},
    "deepfool": {
        "Foolbox": foolbox(
            lambda a, _: attacks.L2DeepFoolAttack(steps=a.steps, candidates=a.candidates + 1)
        ),
        "torchattacks": torchattack(lambda a, _, m: torchattacks.DeepFool(m, a.steps)),
        "ART": art(
            lambda a, _, m: evasion.DeepFool(
                m, a.steps, a.overshoot, a.candidates + 1, verbose=False
            )
        ),
    },
    "square": {
        "torchattacks": torchattack(
            lambda a, e, m: torchattacks.Square(m, eps=e, n_queries=a.queries, p_init=a.first_area)
        ),
        "ART": art(
            lambda a, e, m: evasion.SquareAttack(
                m, eps=e, max_iter=a.queries, p_init=a.first_area, verbose=False
            )
        ),
    },
    "hop_skip_jump": {
        "Foolbox": foolbox(
            lambda a, _: attacks.HopSkipJumpAttack(
                steps=a.steps, initial_gradient_eval_steps=a.probes
            )
        ),
        "ART": art(
            lambda a, _, m: evasion.HopSkipJump(
                m, max_iter=a.steps, init_eval=a.probes, verbose=False
            )
        ),
    },
}
RIVALS = {"ensemble": {"AutoAttack": autoattack}}
"""Another method for the same purpose, so no part of a mean over like methods."""


def suited(method, classes):
    """A method's peers. One DeepFool measures every class, which is hopeless among a thousand."""
    known = (PEERS | RIVALS).get(method, {})
    slow = "torchattacks" if method == "deepfool" and classes > 10 else None
    return {name: peer for name, peer in known.items() if name != slow}


def run(peer, attack, model, seeds, batch):
    """A peer's images of the seeds, as they would be saved."""
    (x, y), epsilon = harness.as_floats(seeds), attack.budget(seeds.shape).epsilon
    parts = zip(x.split(batch), y.split(batch), strict=True)
    return harness.saved(torch.cat([peer(attack, epsilon, model, *part) for part in parts]))


def fooled(attack, model, seeds, images):
    """How many of the saved images are misclassified and within the budget."""
    budget = attack.budget(seeds.shape)
    within = norms(seeds.pixels, images)[budget.norm] <= budget.epsilon + SLACK
    return int((within & (model.predict(images) != seeds.labels)).sum())
