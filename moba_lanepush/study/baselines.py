"""What answering the mean frame, and a linear embedding, would score."""

import numpy as np

from moba_lanepush.data.shards import FrameDataset
from moba_lanepush.game.vocabulary import Floats

_COMPONENTS = 48


def baseline_errors(training: FrameDataset, test: Floats) -> dict[str, float]:
    """Fit both baselines on the training frames, a shard at a time; return their test MSE."""
    width = test[0].size
    total, products = np.zeros(width), np.zeros((width, width))
    for shard in training.iter_shards():
        flat = shard.reshape(len(shard), width).astype(np.float64)
        total += flat.sum(0)
        products += flat.T @ flat
    mean = total / len(training)
    _, axes = np.linalg.eigh(products / len(training) - np.outer(mean, mean))
    centred = test.reshape(len(test), width) - mean
    left_over = centred @ axes[:, :-_COMPONENTS]
    return {
        "mean frame": float(np.square(centred).mean()),
        f"{_COMPONENTS}-component PCA": float(np.square(left_over).sum() / centred.size),
    }
