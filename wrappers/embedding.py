"""Wrappers that replace observations with their embeddings.

An avatar that waits or wanders often sees a frame again, and encoding costs ten steps of the
game, so a saved encoder's answers are reused. A function's are not: it may be learning.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from moba_lanepush.encoder import Encoder, EncoderLike, SavedEncoder, load_encoder
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, Floats
from moba_lanepush.wrappers.conversion import VectorConversion, require_shape

_REMEMBERED_FRAMES = 256


def _can_reuse(encoder: Encoder, shape: tuple[int, ...]) -> bool:
    return isinstance(encoder, SavedEncoder) and shape == FRAME_SHAPE


class FrameEmbedding(gym.ObservationWrapper[Floats, Any, Any], gym.utils.RecordConstructorArgs):
    """Observe each frame's embedding. `encoder` is a name, folder, loaded encoder or function."""

    def __init__(self, env: gym.Env[Any, Any], encoder: EncoderLike = None) -> None:
        self.encoder = load_encoder(encoder)
        require_shape(self, env.observation_space, self.encoder.input_shapes)
        gym.utils.RecordConstructorArgs.__init__(
            self, encoder=self.encoder.source, _disable_deepcopy=True
        )
        super().__init__(env)
        self.observation_space = self.encoder.space()
        self._known: dict[bytes, Floats] = {}

    def observation(self, observation: Any) -> Floats:
        """Embed an observation."""
        if not _can_reuse(self.encoder, np.shape(observation)):
            return self.encoder.encode(observation)
        key = np.asarray(observation, np.float32).tobytes()
        if key not in self._known:
            if len(self._known) == _REMEMBERED_FRAMES:
                self._known.clear()
            self._known[key] = self.encoder.encode(observation)
        return self._known[key].copy()


class VectorFrameEmbedding(VectorConversion):
    """`FrameEmbedding` for vector envs."""

    def __init__(self, env: VectorEnv[Any, Any, Any], encoder: EncoderLike = None) -> None:
        self.encoder = load_encoder(encoder)
        super().__init__(env, self.encoder.encode, self.encoder.space())
        require_shape(self, env.single_observation_space, self.encoder.input_shapes)
        self._last_frames = np.full((self.num_envs, *FRAME_SHAPE), np.nan, np.float32)
        self._embeddings = np.empty((self.num_envs, self.encoder.size), np.float32)

    def _convert_every_slot(self, seen: Any) -> Any:
        if not _can_reuse(self.encoder, np.shape(seen)[1:]):
            return super()._convert_every_slot(seen)
        changed = np.flatnonzero((seen != self._last_frames).reshape(self.num_envs, -1).any(1))
        frames = seen[changed]
        self._embeddings[changed] = self.encoder.encode(frames)
        self._last_frames[changed] = frames
        return self._embeddings.copy()
