"""The native batch as a Stable-Baselines3 `VecEnv`."""

import contextlib
import copy
import time
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorObservationWrapper
from gymnasium.vector.utils import iterate
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from moba_lanepush.encoder import EncoderLike, load_unless_raw
from moba_lanepush.engine.vocabulary import Flags, Outcome
from moba_lanepush.envs.vector import LanePushVectorEnv
from moba_lanepush.wrappers import VectorFrameEmbedding
from moba_lanepush.wrappers.conversion import VectorConversion

_UNDECIDED: dict[str, Any] = {"is_success": False, "outcome": Outcome.UNDECIDED.value}
_PER_SLOT_METHODS = ("action_masks", "in_play", "bot_action", "get_state")


def _switch_to_same_step(env: Any, game: LanePushVectorEnv) -> list[VectorObservationWrapper]:
    """SB3 resets in the same step. Return the wrappers that leave `final_obs` for us to convert."""
    outermost = []
    while isinstance(env, VectorObservationWrapper):
        outermost.append(env)
        env = env.env
    while isinstance(env, VectorConversion):
        env = env.env
    inner = env
    while inner is not game:
        if isinstance(inner, VectorObservationWrapper):
            raise ValueError(f"to use {env} with SB3, put {type(inner).__name__} outermost")
        inner = inner.env
    if env is not game:  # other wrappers fix their mode when they are built
        raise ValueError(f"to use {env} with SB3, pass autoreset_mode='SameStep' to gym.make_vec")
    game.set_autoreset_mode(AutoresetMode.SAME_STEP)
    return outermost[::-1]


class SB3VecEnv(VecEnv):
    """Adapts a LanePush vector env, wrapped or not, and records episodes as `Monitor` does."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        game = env.unwrapped
        if not isinstance(game, LanePushVectorEnv):
            raise TypeError(f"SB3VecEnv needs an env from gym.make_vec('LanePush-v0'), not {env}")
        self.env, self.game = env, game
        converts = isinstance(env, VectorObservationWrapper)
        is_ready = game.autoreset_mode == AutoresetMode.SAME_STEP and not converts
        self._converters = [] if is_ready else _switch_to_same_step(env, game)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = dict(env.metadata)
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
        self._born = time.time()

    def reset(self) -> Any:
        """Start every game, with the seeds and options that were queued."""
        if any(options != self._options[0] for options in self._options):
            raise ValueError("reset's options apply to the whole batch; pass set_options one dict")
        seeds: Any = self._seeds
        observations = self._reset(seed=seeds, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset(self, **arguments: Any) -> Any:
        observations, _ = self.env.reset(**arguments)
        self.reset_infos = [_UNDECIDED.copy() for _ in range(self.num_envs)]
        self._returns[:], self._lengths[:] = 0, 0
        return observations

    @contextlib.contextmanager
    def frozen_statistics(self) -> Iterator[None]:
        """Keep Gymnasium's `NormalizeObservation` from counting what it is shown."""
        counting = [
            each for each in self._converters if getattr(each, "update_running_mean", False)
        ]
        with contextlib.ExitStack() as stack:
            for wrapper in counting:
                stack.callback(setattr, wrapper, "update_running_mean", True)
                wrapper.update_running_mean = False  # type: ignore[attr-defined]
            yield

    def _last_observations(self, finals: Any, dones: Flags) -> Any:
        if not self._converters:
            return finals
        # These wrappers take only whole batches, and may reuse the array that they return.
        batch = np.stack(finals[np.where(dones, range(len(dones)), dones.argmax())])
        with self.frozen_statistics():
            for wrapper in self._converters:
                batch = wrapper.observations(batch)
        return list(iterate(self.env.observation_space, copy.deepcopy(batch)))

    def step_async(self, actions: np.ndarray[Any, Any]) -> None:
        """Hold the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play a tick, and restart the games that it ends."""
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        if dones.any():
            observations = copy.deepcopy(observations) if self._converters else observations
            finals = self._last_observations(info["final_obs"], dones)
        ongoing = _UNDECIDED | {"TimeLimit.truncated": False}
        infos: list[dict[str, Any]] = [ongoing.copy() for _ in range(self.num_envs)]
        for slot in np.flatnonzero(dones).tolist():
            infos[slot] = {
                "is_success": bool(info["final_info"]["is_success"][slot]),
                "outcome": int(info["final_info"]["outcome"][slot]),
                "TimeLimit.truncated": not terminated[slot],
                "terminal_observation": finals[slot],
                "episode": {
                    "r": float(self._returns[slot]),
                    "l": int(self._lengths[slot]),
                    "t": time.time() - self._born,
                },
            }
        self._returns[dones], self._lengths[dones] = 0, 0
        return observations, rewards.astype(np.float32), dones, infos

    def _require_every_slot(self, name: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"{name} applies to the whole batch; leave out `indices`")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return the batch's attribute once for each slot."""
        owner = self.env if hasattr(self.env, attr_name) else self.game
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of the batch."""
        self._require_every_slot(attr_name, indices)
        setattr(self.game, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method of the game once, and return its result for each slot."""
        slots = list(self._get_indices(indices))
        method = getattr(self.game, method_name)
        if method_name in _PER_SLOT_METHODS:
            results = method(*args, **kwargs)
            return list(results) if indices is None else [results[slot] for slot in slots]
        if method_name == "set_state":
            frames = method(*args, slots=slots, **kwargs)
            return [frames[slot] for slot in slots]
        self._require_every_slot(method_name, indices)
        if method_name == "reset":
            seen = iterate(self.env.observation_space, self._reset(**kwargs))
            return list(zip(seen, self.reset_infos, strict=True))
        return [method(*args, **kwargs)] * len(slots)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Count as wrapped in `Monitor`, whose episode records this class writes."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray[Any, Any] | None]:
        """Return a picture of each game, given `render_mode="rgb_array"`."""
        return list(self.game.render() or [None] * self.num_envs)

    def render(self, mode: str | None = None) -> np.ndarray[Any, Any] | None:
        """Return the games' pictures as tiles, or update the window."""
        return super().render(mode) if self.render_mode != "human" else self.game.render()

    def close(self) -> None:
        """Close the batch."""
        self.env.close()


def make_sb3_env(
    num_envs: int = 256, encoder: EncoderLike = None, seed: int | None = None, **kwargs: Any
) -> SB3VecEnv:
    """Return a batch of games for SB3. `encoder="raw"` gives frames; `kwargs` go to the env.

    With `team=True`, each of the `num_envs` games has a slot for every avatar of the side.
    """
    env = LanePushVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **kwargs)
    loaded = load_unless_raw(encoder)
    adapted = SB3VecEnv(env if loaded is None else VectorFrameEmbedding(env, loaded))
    if seed is not None:
        adapted.seed(seed)
    return adapted
