"""The trainer beside a usual DataLoader loop with torchvision transforms, on the same recipe."""

import copy
import math
from functools import partial

import numpy as np
import torch
from PIL import Image
from torchvision import transforms

from benchmarks import example, harness, reference
from trigamma.training.recipe import Finetuning, Recipe
from trigamma.training.trainer import train

RESNET_RECIPE = Finetuning(
    epochs=1,
    batch_size=128,
    optimizer="sgd",
    learning_rate=0.01,
    augmentation={"flip": True, "shift": 4},
)


class Images(torch.utils.data.Dataset):
    """As torchvision's MNIST and CIFAR10: an array in memory, read through PIL."""

    def __init__(self, data, transform):
        self.data, self.transform = data, transform

    def __len__(self):
        return len(self.data)

    def __getitem__(self, row):
        image = Image.fromarray(self.data.pixels[row].squeeze())
        return self.transform(image), int(self.data.labels[row])


def usual_loop(model, data, recipe, seed):
    torch.manual_seed(seed)
    steps = [transforms.ToTensor(), transforms.Normalize(model.mean.flatten(), model.std.flatten())]
    if recipe.augmentation:
        crop = transforms.RandomCrop(data.shape[:2], recipe.augmentation.shift)
        steps = [crop, transforms.RandomHorizontalFlip(), *steps]
    images = Images(data, transforms.Compose(steps))
    loader = torch.utils.data.DataLoader(images, recipe.batch_size, shuffle=True)
    network = model.network.train().requires_grad_(True)
    make = {"adamw": torch.optim.AdamW, "sgd": partial(torch.optim.SGD, momentum=recipe.momentum)}
    optimizer = make[recipe.optimizer](network.parameters(), 1, weight_decay=recipe.weight_decay)
    total = recipe.epochs * math.ceil(len(data) / recipe.batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: recipe.rate_at((step + 0.5) / total)
    )
    for _ in range(recipe.epochs):
        for x, y in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(x), y).backward()
            optimizer.step()
            schedule.step()
    return model.eval()


def ours(model, data, recipe, seed):
    return train(model, data, recipe, np.random.default_rng(seed))[0]


def compare(case, start, data, test, recipe, seeds):
    row, seconds = {"Case": case}, {}
    for name, loop in {"DataLoader loop": usual_loop, "trigamma": ours}.items():
        # Imports and kernel choices are paid for before the clock starts.
        loop(start(0), data[:256], recipe.model_copy(update={"epochs": 1}), 0)
        runs = [harness.timed(partial(loop, start(seed), data, recipe, seed)) for seed in seeds]
        seconds[name] = min(taken for taken, _ in runs)
        scores = [(model.predict(test.pixels) == test.labels).mean() for _, model in runs]
        row[name] = f"{seconds[name]:.1f} s; {', '.join(f'{score:.3f}' for score in scores)}"
    return row | {"Speed-up": seconds["DataLoader loop"] / seconds["trigamma"]}


def main():
    options = harness.options(__doc__).parse_args()
    harness.begin(options.threads)
    fashion = [example.split(name) for name in ("train", "test")]
    cifar = [
        reference.load_data(options.reference, f"cifar10_{name}") for name in ("train", "test")
    ]
    resnet = reference.load_model(options.reference, "resnet20-12fca82f.th")
    harness.show(
        [
            compare("Example CNN, 5 epochs", example.untrained, *fashion, Recipe(), range(3)),
            compare(
                "ResNet-20, 1 augmented epoch",
                lambda _seed: copy.deepcopy(resnet),
                *cifar,
                RESNET_RECIPE,
                range(2),
            ),
        ]
    )


if __name__ == "__main__":
    main()
