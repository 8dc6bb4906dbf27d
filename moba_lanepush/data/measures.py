"""How much of a frame an embedding keeps."""

import math
from typing import NamedTuple

import numpy as np

from moba_lanepush.data.feeds import write_varied_play
from moba_lanepush.data.generate import new_frames, write_opening_frames
from moba_lanepush.encoder import Encoder
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    CHANNEL_SCALES,
    MORTALS,
    WALKERS,
    Channel,
    Floats,
    Kind,
)
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED

TEST_FRAMES = 32_000
_DISCRETE = [Channel.OBJECT, Channel.TOWER_KEY, Channel.ALLIANCE]


class Fidelity(NamedTuple):
    """The measures of one set of frames.

    Attributes:
        mse: The mean squared error of the mean decoding.
        relative_error: That, divided by the error of always answering the mean frame.
        exact_objects: Of the cells but the centre that are not void in the frame or in its
            snapped decoding, the share whose kind, alliance and key are all right.
    """

    mse: float
    relative_error: float
    exact_objects: float

    def __str__(self) -> str:
        return (
            f"MSE {self.mse:.6f}, relative error {self.relative_error:.2%}, "
            f"exact objects {self.exact_objects:.2%}"
        )


def fidelity(frames: Floats, mean: Floats, snapped: Floats) -> Fidelity:
    """Compare frames with their mean and snapped decodings."""
    mse = float(np.mean(np.square(mean - frames), dtype=np.float64))
    scales = np.array(CHANNEL_SCALES, np.float32)[_DISCRETE]
    truth, guess = (np.rint(each[..., _DISCRETE] * scales) for each in (frames, snapped))
    counted = (truth[..., 0] != 0) | (guess[..., 0] != 0)
    counted[:, CENTRE_ROW, CENTRE_COLUMN] = False
    exact = float((truth == guess).all(-1)[counted].mean())
    return Fidelity(mse, mse / float(frames.var(0, dtype=np.float64).mean()), exact)


def decoded_fidelity(decoder: Encoder, embeddings: Floats, frames: Floats) -> Fidelity:
    """Compare frames with what a decoder makes of these embeddings."""
    return fidelity(frames, decoder.decode(embeddings), decoder.decode(embeddings, snap=True))


def measure_encoder(encoder: Encoder, frames: Floats) -> Fidelity:
    """Measure an encoder and its decoder on these frames."""
    return decoded_fidelity(encoder, encoder.encode(frames), frames)


class AmountErrors(NamedTuple):
    """What `exact_objects` leaves out. 0 is exact, and 1 is no better than a guess.

    Each is the mean absolute error of the snapped decoding, over the objects but the centre whose
    kind is right, divided by that of always answering their kind's median.
    """

    health: float
    creep_health: float
    level: float

    def __str__(self) -> str:
        return (
            f"against a guess, error in health {self.health:.2f} "
            f"(creeps' {self.creep_health:.2f}), in level {self.level:.2f}"
        )


def amount_errors(frames: Floats, snapped: Floats) -> AmountErrors:
    """Compare frames' health and levels with those of their snapped decodings."""
    kinds, guessed = (
        np.rint(each[..., Channel.OBJECT] * CHANNEL_SCALES[Channel.OBJECT])
        for each in (frames, snapped)
    )
    kinds[:, CENTRE_ROW, CENTRE_COLUMN] = Kind.VOID

    def error(channel: Channel, owners: tuple[Kind, ...]) -> float:
        ours = guess = 0.0
        for kind in owners:
            if (counted := (kinds == kind) & (guessed == kind)).any():
                truth = frames[..., channel][counted]
                ours += float(np.abs(snapped[..., channel][counted] - truth).sum())
                guess += float(np.abs(np.median(truth) - truth).sum())
        return ours / guess if guess else math.nan

    return AmountErrors(
        error(Channel.HEALTH, MORTALS),
        error(Channel.HEALTH, (Kind.CREEP,)),
        error(Channel.LEVEL, WALKERS),
    )


def measure_amounts(encoder: Encoder, frames: Floats) -> AmountErrors:
    """Measure how well an encoder and its decoder keep these frames' health and levels."""
    return amount_errors(frames, encoder.decode(encoder.encode(frames), snap=True))


def held_out_frames(
    count: int = TEST_FRAMES, first_seed: int = FIRST_TEST_SEED
) -> dict[str, Floats]:
    """Return `scatter` and `played` frames from seeds that training never draws."""
    frames = {"scatter": new_frames(count), "played": new_frames(count)}
    write_opening_frames(frames["scatter"], first_seed)
    write_varied_play(frames["played"], first_seed + 1)
    return frames
