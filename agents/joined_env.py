"""Several of Stable-Baselines3's batches as one."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from moba_lanepush.agents.sb3_env import SB3VecEnv


class JoinedVecEnv(VecEnv):
    """For training on tasks whose seats differ."""

    def __init__(self, parts: Sequence[SB3VecEnv]) -> None:
        self.parts, self._ends = parts, np.cumsum([part.num_envs for part in parts])
        super().__init__(int(self._ends[-1]), parts[0].observation_space, parts[0].action_space)

    def reset(self) -> Any:
        for part, end in zip(self.parts, self._ends, strict=True):
            if (seed := self._seeds[end - part.num_envs]) is not None:
                part.seed(seed)
        self._reset_seeds()
        return np.concatenate([part.reset() for part in self.parts])

    def step_async(self, actions: np.ndarray[Any, Any]) -> None:
        for part, own in zip(self.parts, np.split(actions, self._ends[:-1]), strict=True):
            part.step_async(own)

    def step_wait(self) -> VecEnvStepReturn:
        seen, rewards, dones, infos = zip(*(part.step_wait() for part in self.parts), strict=True)
        joined = list(itertools.chain(*infos))
        return np.concatenate(seen), np.concatenate(rewards), np.concatenate(dones), joined

    def _gathered(self, ask: Callable[[SB3VecEnv], list[Any]], indices: VecEnvIndices) -> list[Any]:
        every = list(itertools.chain(*map(ask, self.parts)))
        return every if indices is None else [every[slot] for slot in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._gathered(lambda part: part.get_attr(attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for part in self.parts:
            part.set_attr(attr_name, value, indices)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self._gathered(lambda part: part.env_method(method_name, *args, **kwargs), indices)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return self._gathered(lambda part: part.env_is_wrapped(wrapper_class), indices)

    def close(self) -> None:
        for part in self.parts:
            part.close()
