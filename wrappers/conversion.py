"""What the observation wrappers share."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from moba_lanepush.engine.vocabulary import FRAME_SHAPE
from moba_lanepush.envs.common import batch_box


def require_shape(
    wrapper: object, space: gym.Space[Any], shapes: Sequence[tuple[int, ...]] = (FRAME_SHAPE,)
) -> None:
    """Refuse to wrap an env whose observations the wrapper cannot read."""
    if space.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise ValueError(
            f"{type(wrapper).__name__} needs observations of shape {wanted}, not {space.shape}; "
            "apply it directly to the env that emits them, with the Vector wrapper for make_vec"
        )


class VectorConversion(VectorWrapper):
    """Converts batches of observations, those in `final_obs` too, in every autoreset mode."""

    def __init__(
        self, env: VectorEnv[Any, Any, Any], convert: Callable[[Any], Any], space: gym.Space[Any]
    ) -> None:
        super().__init__(env)
        self.convert = convert
        self.single_observation_space = space
        self.observation_space = batch_box(space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """When games that are over start anew. TorchRL reads it from the outermost env."""
        return AutoresetMode(self.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the games and convert what they show."""
        seen, infos = self.env.reset(seed=seed, options=options)
        return self.convert(seen), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step the games and convert what they show."""
        seen, rewards, terminated, truncated, infos = self.env.step(actions)
        if "final_obs" in infos:
            finals, ended = infos["final_obs"], np.flatnonzero(infos["_final_obs"])
            for slot, final in zip(ended, self.convert(np.stack(finals[ended])), strict=True):
                finals[slot] = final
        return self.convert(seen), rewards, terminated, truncated, infos
