"""What a model's env does to frames before the model sees them, read from the env's wrappers.

The env itself is never stepped: it may be in mid-training.
"""

import copy
import dataclasses
import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

from moba_lanepush.agents.sb3_env import SB3VecEnv
from moba_lanepush.encoder import Encoder, SavedEncoder
from moba_lanepush.engine.vocabulary import Flags
from moba_lanepush.envs.common import ArenaAdapter
from moba_lanepush.policies.interface import UnknownObservationsError
from moba_lanepush.tasks.task import NO_LIMIT, Task
from moba_lanepush.wrappers import FrameEmbedding, VectorFrameEmbedding
from moba_lanepush.wrappers.conversion import VectorConversion

# Given a batch of observations, whose game has just begun, and its memory; returns both anew.
type Stage = Callable[[Any, Flags, Any], tuple[Any, Any]]

_LIBRARIES = ("gymnasium", "stable_baselines3", "sb3_contrib")
# Their wrappers that leave observations and actions as they are.
_TRANSPARENT = {
    *("Monitor", "VecMonitor", "VecCheckNan", "VecVideoRecorder", "ActionMasker"),
    *("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("RecordVideo", "RenderCollection", "HumanRendering", "NormalizeReward"),
}


@dataclasses.dataclass(frozen=True)
class Conversion:
    """A stage with no memory."""

    convert: Callable[[Any], Any]

    def __call__(self, seen: Any, starts: Flags, memory: Any) -> tuple[Any, Any]:
        return self.convert(seen), None


@dataclasses.dataclass(frozen=True)
class _VecStack:
    """SB3's `VecFrameStack`."""

    size: int
    space: Any
    order: Any

    def __call__(self, seen: Any, starts: Flags, stack: Any) -> tuple[Any, Any]:
        stack = stack or StackedObservations(len(starts), self.size, self.space, self.order)
        infos = [{"terminal_observation": row} for row in _rows(seen)]  # it warns without one
        return copy.deepcopy(stack.update(seen, starts, infos)[0]), stack


@dataclasses.dataclass(frozen=True)
class _GymStack:
    """Gymnasium's `FrameStackObservation`. Without `padding`, a game's first frame fills it."""

    size: int
    padding: Any

    def __call__(self, seen: Any, starts: Flags, stack: Any) -> tuple[Any, Any]:
        stack = np.stack([seen] * self.size, 1) if stack is None else np.roll(stack, -1, 1)
        stack[starts] = seen[starts, None] if self.padding is None else self.padding
        stack[:, -1] = seen
        return stack, stack


def _rows(seen: Any) -> Any:
    if not isinstance(seen, dict):
        return seen
    return [dict(zip(seen, row, strict=True)) for row in zip(*seen.values(), strict=True)]


class _EachRow:
    """A copy of an observation wrapper, cut off from its env, applied to each row of a batch."""

    def __init__(self, wrapper: gym.ObservationWrapper[Any, Any, Any]) -> None:
        inner, twin = copy.deepcopy(wrapper.env.observation_space), copy.copy(wrapper)
        twin.env = SimpleNamespace(observation_space=inner)  # type: ignore[assignment]
        self._wrapper = copy.deepcopy(twin)
        if isinstance(self._wrapper, gym.wrappers.NormalizeObservation):
            self._wrapper.update_running_mean = False
        inner.seed(0)
        one, other, name = inner.sample(), inner.sample(), type(wrapper).__name__
        try:
            first, _, again = (self([copy.deepcopy(each)]) for each in (one, other, one))
        except AttributeError as error:
            raise UnknownObservationsError(f"{name} reads its env ({error})") from error
        if not data_equivalence(first, again, exact=True):
            raise UnknownObservationsError(f"{name} has memory, or draws at random")

    def __call__(self, seen: Any) -> Any:
        space, rows = self._wrapper.observation_space, _rows(seen)
        converted = [self._wrapper.observation(row) for row in rows]
        batch: Any = create_empty_array(space, len(rows))
        return concatenate(space, converted, batch)


def _steps_as(wrapper: Any, *kinds: Any) -> bool:
    """Does it leave `step` and `reset` as one of these classes has them?"""
    own = type(wrapper)
    return any(own.step is kind.step and own.reset is kind.reset for kind in kinds)


def _stage(wrapper: Any) -> Stage | None:
    name, library = type(wrapper).__name__, type(wrapper).__module__.partition(".")[0]
    if isinstance(wrapper, FrameEmbedding | VectorFrameEmbedding):
        return Conversion(wrapper.encoder)
    if isinstance(wrapper, VectorConversion):
        return Conversion(wrapper.convert)
    if type(wrapper) is vec_env.VecNormalize:
        return Conversion(wrapper.normalize_obs)
    if type(wrapper) is vec_env.VecTransposeImage:
        return Conversion(wrapper.transpose_observations)
    if type(wrapper) is vec_env.VecFrameStack and hasattr(wrapper.stacked_obs, "channels_first"):
        stack = wrapper.stacked_obs
        order = "first" if stack.channels_first else "last"
        return _VecStack(stack.n_stack, stack.observation_space, order)
    if type(wrapper) is gym.wrappers.FrameStackObservation:
        padding = None if wrapper.padding_type == "reset" else wrapper.padding_value
        return _GymStack(wrapper.stack_size, padding)
    if _steps_as(wrapper, gym.ObservationWrapper):
        return Conversion(_EachRow(wrapper))
    is_transparent = name in _TRANSPARENT and library in _LIBRARIES
    if is_transparent or _steps_as(wrapper, gym.Wrapper, gym.RewardWrapper):
        return None
    raise UnknownObservationsError(f"{name} may change observations or actions")


def _layers(env: Any) -> Iterator[Any]:
    """Yield an env's wrappers from the outside in, and then whatever they wrap."""
    while True:
        if isinstance(env, vec_env.DummyVecEnv | gym.vector.SyncVectorEnv):
            env = env.envs[0]
        elif isinstance(env, SB3VecEnv):
            env = env.env
        elif isinstance(env, vec_env.VecEnvWrapper):
            yield env
            env = env.venv
        else:
            yield env
            if not isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
                return
            env = env.env


def _stages_in_workers(env: vec_env.SubprocVecEnv) -> list[Stage]:
    """Only the wrappers' names can be asked for: a worker dies of what it cannot pickle."""
    names = re.findall(r"<(\w+)", str(env.env_method("__str__", indices=0)[0]))
    for name in names[: names.index("LanePushEnv")] if "LanePushEnv" in names else names:
        if name not in {*_TRANSPARENT, FrameEmbedding.__name__}:
            raise UnknownObservationsError(f"{name} lies in another process")
    return [Conversion(env.get_attr("encoder", 0)[0])] * names.count(FrameEmbedding.__name__)


def _same_space(convert: Any, encoder: Encoder) -> bool:
    if isinstance(convert, SavedEncoder) and isinstance(encoder, SavedEncoder):
        return convert.embedding_space == encoder.embedding_space
    return isinstance(convert, Encoder) and convert.source == encoder.source


def stages_of(env: Any, encoder: Encoder | None = None) -> list[Stage]:
    """Return what the env's wrappers do, in order. `encoder` takes the place of the env's own."""
    *wrappers, core = _layers(env)
    if not isinstance(core, ArenaAdapter | vec_env.SubprocVecEnv):
        raise UnknownObservationsError(f"{type(core).__name__} is not one of our Gymnasium envs")
    stages = _stages_in_workers(core) if isinstance(core, vec_env.SubprocVecEnv) else []
    stages += filter(None, map(_stage, reversed(wrappers)))
    if encoder is None:
        return stages
    for index, stage in enumerate(stages):
        if isinstance(stage, Conversion) and _same_space(stage.convert, encoder):
            return [Conversion(encoder), *stages[index + 1 :]]
    raise ValueError(f"the model's env has no encoder of the space of {encoder!r}; leave it out")


def tasks_of(env: Any) -> list[Task]:
    """Return the task of each env of ours within `env`, with the time limit of its wrappers."""
    core = env.unwrapped
    if isinstance(core, vec_env.DummyVecEnv | gym.vector.SyncVectorEnv):
        return [task for each in core.envs for task in tasks_of(each)]
    if isinstance(core, SB3VecEnv):
        return tasks_of(core.env)
    if isinstance(core, vec_env.SubprocVecEnv):
        found = zip(core.get_attr("task"), core.get_attr("spec"), strict=True)
    else:
        found = zip([core.task], [env.spec], strict=True)
    return [_limited(task, getattr(spec, "max_episode_steps", None)) for task, spec in found]


def _limited(task: Task, by_wrapper: int | None) -> Task:
    if task.max_episode_steps != NO_LIMIT:
        return task
    return dataclasses.replace(task, max_episode_steps=by_wrapper)
