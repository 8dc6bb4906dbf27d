"""Wrappers that replace observations with their embeddings."""

import dataclasses
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from moba_lanepush.encoder import EncoderLike, load_encoder
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.wrappers.conversion import VectorConversion, require_shape


class FrameEmbedding(gym.ObservationWrapper[Floats, Any, Any], gym.utils.RecordConstructorArgs):
    """Observe each frame's embedding. `encoder` is a name, folder, loaded encoder or function."""

    is_part_of_id = False

    def __new__(cls, env: Any = None, encoder: EncoderLike = None) -> Any:
        """A stored spec of an embedded id may list this wrapper, which that id has applied."""
        is_applied = isinstance(env, gym.Wrapper) and env.has_wrapper_attr("is_part_of_id")
        is_applied = is_applied and env.get_wrapper_attr("is_part_of_id")
        if is_applied and env.get_wrapper_attr("encoder").source == encoder:
            return env
        return super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any], encoder: EncoderLike = None) -> None:
        self.encoder = load_encoder(encoder)
        require_shape(self, env.observation_space, self.encoder.input_shapes)
        gym.utils.RecordConstructorArgs.__init__(
            self, encoder=self.encoder.source, _disable_deepcopy=True
        )
        super().__init__(env)
        self.observation_space = self.encoder.space()

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        """An id's own wrapper is left out, since `make_vec` refuses a spec that lists any."""
        if not self.is_part_of_id or (spec := self.env.spec) is None:
            return super().spec
        named = {"encoder": self.encoder.source} if spec.kwargs.get("encoder") else {}
        return dataclasses.replace(spec, kwargs=spec.kwargs | named)

    def observation(self, observation: Any) -> Floats:
        """Embed an observation."""
        return self.encoder.encode(observation)


class VectorFrameEmbedding(VectorConversion):
    """`FrameEmbedding` for vector envs."""

    def __init__(self, env: VectorEnv[Any, Any, Any], encoder: EncoderLike = None) -> None:
        self.encoder = load_encoder(encoder)
        super().__init__(env, self.encoder.encode, self.encoder.space())
        require_shape(self, env.single_observation_space, self.encoder.input_shapes)
