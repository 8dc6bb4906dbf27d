"""Linear baselines: the mean frame, and principal components."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.data.shards import FrameDataset
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, Floats

COMPONENTS = 48
FRAME_SIZE = math.prod(FRAME_SHAPE)


def principal_axes(batches: Iterable[Floats]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the flat mean frame and the leading axes, (315, 48), holding one batch at a time."""
    count, total, products = 0, np.zeros(FRAME_SIZE), np.zeros((FRAME_SIZE, FRAME_SIZE))
    for batch in batches:
        flat = batch.reshape(-1, FRAME_SIZE).astype(np.float64)
        count, total, products = count + len(flat), total + flat.sum(0), products + flat.T @ flat
    mean = total / count
    _, axes = np.linalg.eigh(products / count - np.outer(mean, mean))
    return mean, axes[:, -COMPONENTS:]


def baseline_errors(training: FrameDataset, test: Floats) -> dict[str, float]:
    """Fit both baselines on the training frames, and return their test MSE."""
    mean, axes = principal_axes(training.iter_shards())
    centred = test.reshape(-1, FRAME_SIZE) - mean
    return {
        "mean frame": float(np.square(centred).mean()),
        f"{COMPONENTS}-component PCA": float(np.square(centred - centred @ axes @ axes.T).mean()),
    }
