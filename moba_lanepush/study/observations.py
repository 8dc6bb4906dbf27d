"""What the agents of the comparison observe: an encoder's output, or a baseline."""

from collections.abc import Callable

import numpy as np

from moba_lanepush.data.facts import frame_facts
from moba_lanepush.data.feeds import generated_pools
from moba_lanepush.encoder import EncoderLike, shipped_frame_encoders
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.storage import BUILT_IN
from moba_lanepush.study.baselines import COMPONENTS, FRAME_SIZE, principal_axes

CELL_CNNS = ("cell-cnn", "cell-cnn-3x3")
_LOUDNESS = 0.4  # about that of a `control` embedding


def _projection(learned: bool) -> Callable[[Floats], Floats]:
    sample = generated_pools(["lane"], seed=0)(0)
    mean, axes = principal_axes([sample])
    if not learned:
        axes = np.random.default_rng(0).normal(size=(FRAME_SIZE, COMPONENTS))
    axes = axes * _LOUDNESS / ((sample.reshape(-1, FRAME_SIZE) - mean) @ axes).std()
    matrix, shift = axes.astype(np.float32), (mean @ axes).astype(np.float32)
    return lambda frames: frames.reshape(-1, FRAME_SIZE) @ matrix - shift


def _raw_and_facts(frames: Floats) -> Floats:
    return np.hstack([frames.reshape(-1, FRAME_SIZE), frame_facts(frames)])


# Each baseline's network, and how to build its encoder.
BASELINES: dict[str, tuple[str, Callable[[], EncoderLike]]] = {
    "raw-mlp": ("mlp", lambda: "raw"),
    "raw-cnn": ("cnn", lambda: "raw"),
    "cell-cnn": ("cell-cnn", lambda: "raw"),
    "cell-cnn-3x3": ("cell-cnn-3x3", lambda: "raw"),
    "pca": ("mlp", lambda: _projection(learned=True)),
    "random-projection": ("mlp", lambda: _projection(learned=False)),
    "facts": ("mlp", lambda: frame_facts),
    "raw-and-facts": ("mlp", lambda: _raw_and_facts),
}


def every_observation() -> list[str]:
    """Return the names of the shipped encoders and the baselines."""
    return [*shipped_frame_encoders(), *BASELINES]


def suite_observations() -> list[str]:
    """Return those that the suite compares unless it is told."""
    successors = [name for name in shipped_frame_encoders() if name.endswith("-v1")]
    return [*successors, "fca", *CELL_CNNS]


def observation(name: str) -> tuple[str, EncoderLike]:
    """Return the network and the encoder of a baseline or a shipped encoder."""
    network, build = BASELINES.get(name, ("mlp", lambda: f"{BUILT_IN}{name}"))
    return network, build()
