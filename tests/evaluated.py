"""One tiny run with every section, whose names would each be markup somewhere."""

import shutil

from PIL import Image

from tests import workspaces

AWKWARD = ["<script>alert(1)</script>", "=1+1", "{{7*7}}", "$x^$", "A & B"]
ALL_AWKWARD = " ".join(AWKWARD)
WEIGHTS, DATA = "<script> =1+1 {{7*7}} $x^$ A & B.safetensors", "<b> {0} & $x^$.npz"
MODEL = workspaces.BASE["model"] | {"weights": WEIGHTS}
SECTIONS = {
    "model": MODEL | {"name": ALL_AWKWARD, "version": "{0}", "description": ALL_AWKWARD},
    "data": {
        "test": DATA,
        "train": "train.npz",
        "classes": [f"{AWKWARD[0]} {AWKWARD[1]}", f"{AWKWARD[2]} {AWKWARD[3]}", AWKWARD[4]],
        "description": ALL_AWKWARD,
        "source": ALL_AWKWARD,
    },
    "adversarial": {
        "samples": 24,
        "attacks": {
            "noise": {"method": "gaussian"},
            "pgd": {"method": "pgd", "epsilon": "12/255"},
            "lrp": {"method": "lrp", "steps": 2},
        },
        "curve": {"samples": 6, "epsilons": ["4/255", "16/255"]},
        "transfer": {"other": MODEL | {"std": 0.4}},
    },
    "poisoning": {
        "attacks": {
            "flip": {"method": "label_flip", "rate": 0.2, "modes": ["retrain"]},
            "clean": {"method": "adversarial_poison", "steps": 2, "modes": ["retrain"]},
        },
        "repeats": 1,
    },
    "backdoor": {
        "known": {"corner": {"image": "trigger.png", "target": 1}},
        "probe": False,
        "scan": {"images": 16},
        "implant": {"patch": {"method": "badnets"}},
    },
    "coverage": {"seeds": 8},
    "report": {
        "languages": ["en"],
        "formats": ["html"],
        "number": f"R-1 {ALL_AWKWARD}",
        "laboratory": {"en": "North laboratory", "zh": "北区实验室"},
        "customer": ALL_AWKWARD,
    },
    "thresholds": {"clean_accuracy": 0.9},
}


def evaluate(user, **changes):
    """Run it in a workspace."""
    shutil.copy(user.folder / "weights.safetensors", user.folder / WEIGHTS)
    shutil.copy(user.folder / "test.npz", user.folder / DATA)
    trigger = Image.new("RGBA", (12, 12))
    trigger.paste((255, 255, 255, 255), (0, 0, 3, 3))
    trigger.save(user.folder / "trigger.png")
    user.configure(**SECTIONS | changes).trigamma("run", "my.yaml", "--cores", "2")
    return user
