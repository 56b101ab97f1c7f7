"""How suspect each training image is, by three detectors and by all together."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from trigamma.data.dataset import Dataset, Labels
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_tensor
from trigamma.training.layers import Head

NEIGHBOURS = 20
MOST_VOTERS = 20_000
THUMBNAIL = 14
COMPONENTS = 10
SILHOUETTE_IMAGES = 2000
PIECE = 512
FEWEST = 2 * COMPONENTS
"""A smaller class is not clustered."""

Scores = NDArray[np.float64]
Reader = Callable[[NDArray[np.int64]], Dataset]
"""Some rows of the training set."""


def rank(model: Classifier, read: Reader, size: int, rng: np.random.Generator) -> dict[str, Scores]:
    """Higher is more suspect. `model` was trained on the set, so its features show a backdoor."""
    thumbnails, labels = _thumbnails(read, size)
    inconsistency = _inconsistency(thumbnails, labels, rng)
    spectral, clustering = np.zeros(size), np.zeros(size)
    head = Head(model, read(np.arange(min(2, size))).pixels)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        if len(rows) >= FEWEST:
            pieces = np.array_split(rows, math.ceil(len(rows) / PIECE))
            features = torch.cat([head.features_of(read(p).pixels) for p in pieces]).cpu().numpy()
            if (features != features[0]).any():
                spectral[rows], clustering[rows] = _of_class(features, inconsistency[rows])
    # Spectral signatures fail where poisons are many, so they do little more than break ties.
    together = inconsistency + 2 * clustering + rankdata(spectral) / size / 10
    return {
        "label_consistency": inconsistency,
        "spectral_signatures": spectral,
        "activation_clustering": clustering,
        "suspicion": together,
    }


def _thumbnails(read: Reader, size: int) -> tuple[NDArray[np.float32], Labels]:
    small, labels = [], []
    for rows in np.array_split(np.arange(size), math.ceil(size / PIECE)):
        piece = read(rows)
        images = to_tensor(piece.pixels, torch.device("cpu")).float()
        small.append(torch.nn.functional.adaptive_avg_pool2d(images, THUMBNAIL).flatten(1).numpy())
        labels.append(piece.labels)
    return np.concatenate(small), np.concatenate(labels)


def _inconsistency(images: NDArray[np.float32], labels: Labels, rng: np.random.Generator) -> Scores:
    """The share of similar images with another label, by pixels: the model has learnt poisons."""
    voters = rng.permutation(len(images))[:MOST_VOTERS]
    index = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, len(voters))).fit(images[voters])
    nearest = voters[index.kneighbors(images, return_distance=False)]
    others = nearest != np.arange(len(images))[:, None]
    return ((labels[nearest] != labels[:, None]) & others).sum(1) / others.sum(1).clip(1)


def _of_class(features: NDArray[np.float32], inconsistency: Scores) -> tuple[Scores, Scores]:
    """Spectral scores, and the silhouette of two clusters for the members of the suspect one."""
    count = min(COMPONENTS, int(np.linalg.matrix_rank(features - features.mean(0))))
    reduced = PCA(count, random_state=0).fit_transform(features)
    spectral = reduced[:, 0] ** 2 / reduced.var(0).sum()
    cluster = KMeans(2, n_init=3, random_state=0).fit_predict(reduced)
    # Poisons can outnumber their class, so the smaller cluster need not be theirs.
    suspect = np.argmax([inconsistency[cluster == k].mean() for k in (0, 1)])
    # scikit-learn's own sampling can miss a cluster of a few outliers, and then it raises.
    drawn = np.random.default_rng(0).permutation(len(cluster))[:SILHOUETTE_IMAGES]
    sample = np.union1d(drawn, np.unique(cluster, return_index=True)[1])
    separation = silhouette_score(reduced[sample], cluster[sample])
    return spectral, max(0, separation) * (cluster == suspect)
