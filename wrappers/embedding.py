"""Wrappers that replace observations with their embeddings."""

from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from moba_lanepush.encoder import EncoderLike, load_encoder
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.wrappers.conversion import VectorConversion, require_shape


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

    def observation(self, observation: Any) -> Floats:
        """Embed an observation."""
        return self.encoder.encode(observation)


class VectorFrameEmbedding(VectorConversion):
    """`FrameEmbedding` for vector envs."""

    def __init__(self, env: VectorEnv[Any, Any, Any], encoder: EncoderLike = None) -> None:
        self.encoder = load_encoder(encoder)
        super().__init__(env, self.encoder.encode, self.encoder.space())
        require_shape(self, env.single_observation_space, self.encoder.input_shapes)
