"""Wrappers that replace frames with their embeddings."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from moba_lanepush.encoder import EncoderLike, load_encoder
from moba_lanepush.game.vocabulary import FRAME_SHAPE, Floats


def require_frames(wrapper: object, space: gym.Space[Any]) -> None:
    """Refuse to wrap an env that does not emit frames."""
    if space.shape != FRAME_SHAPE:
        raise ValueError(
            f"{type(wrapper).__name__} needs observations of shape {FRAME_SHAPE}, not "
            f"{space.shape}; apply it directly to LanePush-v0, with the Vector wrapper for make_vec"
        )


class FrameEmbedding(gym.ObservationWrapper[Floats, Any, Floats], gym.utils.RecordConstructorArgs):
    """Observe each frame's embedding. `encoder` is a name, folder, loaded encoder or function."""

    def __init__(self, env: gym.Env[Floats, Any], encoder: EncoderLike = None) -> None:
        require_frames(self, env.observation_space)
        self.encoder = load_encoder(encoder)
        gym.utils.RecordConstructorArgs.__init__(
            self, encoder=self.encoder.source, _disable_deepcopy=True
        )
        super().__init__(env)
        self.observation_space = self.encoder.space()

    def observation(self, observation: Floats) -> Floats:
        """Embed a frame."""
        return self.encoder.encode(observation)


class VectorFrameEmbedding(VectorWrapper):
    """`FrameEmbedding` for vector envs, in every autoreset mode."""

    def __init__(self, env: VectorEnv[Any, Any, Any], encoder: EncoderLike = None) -> None:
        super().__init__(env)
        require_frames(self, env.single_observation_space)
        self.encoder = load_encoder(encoder)
        self.single_observation_space = self.encoder.space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Reset the games and embed their frames."""
        frames, infos = self.env.reset(seed=seed, options=options)
        return self.encoder.encode(frames), infos

    def step(self, actions: Any) -> tuple[Floats, Any, Any, Any, dict[str, Any]]:
        """Step the games and embed their frames, those in `final_obs` too."""
        frames, rewards, terminated, truncated, infos = self.env.step(actions)
        if "final_obs" in infos:
            finals, ended = infos["final_obs"], np.flatnonzero(infos["_final_obs"])
            embeddings = self.encoder.encode(np.stack(finals[ended]))
            for slot, embedding in zip(ended, embeddings, strict=True):
                finals[slot] = embedding
        return self.encoder.encode(frames), rewards, terminated, truncated, infos
