"""A Stable-Baselines3 model as a policy, with its own observations, memory and task."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from moba_lanepush.agents.observations import Conversion, Stage, stages_of, tasks_of
from moba_lanepush.encoder import EncoderLike, load_unless_raw
from moba_lanepush.engine.vocabulary import ACTION_COUNT, CHANNEL_SCALES, FRAME_SHAPE, Flags
from moba_lanepush.envs.common import frame_space
from moba_lanepush.policies.interface import Policy, Turn
from moba_lanepush.tasks.task import USUAL, Task

_REMEDY = "pass the env that it was trained on, with its wrappers, as env="


def predict(
    network: Any, seen: Any, state: Any, starts: Flags, masks: Callable[[], Any], noise: Any
) -> tuple[Any, Any]:
    """Return an SB3 policy's actions and state. They are greedy unless there is Gumbel `noise`.

    The noise is added to the logits, so nobody's global generator is drawn from. A policy that has
    none, as DQN's, is always greedy.
    """

    def add_noise(layer: Any, inputs: Any, logits: torch.Tensor) -> torch.Tensor:
        return logits + torch.as_tensor(noise, dtype=logits.dtype, device=logits.device)

    masked = {"action_masks": masks()} if isinstance(network, MaskableActorCriticPolicy) else {}
    if noise is None or not hasattr(network, "action_net"):
        return network.predict(seen, state, starts, deterministic=True, **masked)  # type: ignore[no-any-return]
    with network.action_net.register_forward_hook(add_noise):
        return network.predict(seen, state, starts, deterministic=True, **masked)  # type: ignore[no-any-return]


def _saw_frames(model: BaseAlgorithm) -> bool:
    """A saved model keeps its last observations, and a frame's values are whole numbers."""
    if model.observation_space != frame_space():
        return False
    counts = np.asarray(0 if model._last_obs is None else model._last_obs) * CHANNEL_SCALES
    return bool(np.allclose(counts, counts.round(), atol=0.01))


def _was_normalised(model: BaseAlgorithm) -> bool:
    """An on-policy model keeps original observations only behind `VecNormalize`."""
    return isinstance(model, OnPolicyAlgorithm) and model._last_original_obs is not None


def _stages_without_env(model: BaseAlgorithm, encoder: EncoderLike) -> list[Stage]:
    if _was_normalised(model):
        raise ValueError(
            f"the model was trained behind VecNormalize, whose statistics it lacks; {_REMEDY}"
        )
    loaded = None if encoder is None else load_unless_raw(encoder)
    if loaded is None and not _saw_frames(model):
        raise ValueError(
            f"the model has no env, and did not observe plain frames; {_REMEDY}, or encoder= if "
            "it saw an encoder's embeddings as they are"
        )
    if loaded is not None and not isinstance(model, OnPolicyAlgorithm):
        raise ValueError(f"the model does not tell whether VecNormalize was used; {_REMEDY}")
    if loaded is not None and model.observation_space != loaded.space():
        raise ValueError(
            f"the model observed {model.observation_space}, but that encoder gives "
            f"{loaded.space()}; {_REMEDY}"
        )
    return [] if loaded is None else [Conversion(loaded)]


def _shape(thing: Any) -> Any:
    """Return the shapes of a space, or of one of a batch of observations."""
    if isinstance(thing, dict | spaces.Dict):
        return {name: _shape(part) for name, part in thing.items()}
    return thing.shape if isinstance(thing, spaces.Space) else thing.shape[1:]


class ModelPolicy(Policy):
    """It plays with the model's weights as they are at each tick, also while that learns."""

    def __init__(self, model: BaseAlgorithm, encoder: EncoderLike, env: Any, greedy: bool) -> None:
        if model.action_space != spaces.Discrete(ACTION_COUNT):
            raise ValueError(
                f"the model's actions are {model.action_space}, not our {ACTION_COUNT}"
            )
        env = model.get_env() if env is None else env
        self._name, self._network, self._greedy = type(model).__name__, model.policy, greedy
        if env is None:
            self._stages, self._tasks = _stages_without_env(model, encoder), [USUAL]
        else:
            self._stages = stages_of(env, None if encoder is None else load_unless_raw(encoder))
            self._tasks = tasks_of(env)
            self._check_env(model)
        is_recurrent = isinstance(model.policy, RecurrentActorCriticPolicy)
        self.remembers = is_recurrent or not all(isinstance(s, Conversion) for s in self._stages)
        self.needs_every_row = self.remembers

    def _check_env(self, model: BaseAlgorithm) -> None:
        normalises = any(
            getattr(getattr(stage, "convert", None), "__name__", "") == "normalize_obs"
            for stage in self._stages
        )
        if _was_normalised(model) and not normalises:
            raise ValueError(
                "the model was trained behind VecNormalize, and this env has none; "
                "wrap it with VecNormalize.load(path, env)"
            )
        blank = np.zeros((1, *FRAME_SHAPE), np.float32)
        given = _shape(self._observe(blank, np.ones(1, np.bool_), [None] * len(self._stages))[0])
        wanted = _shape(model.observation_space)
        is_picture = isinstance(given, tuple) and len(given) == 3  # which SB3 transposes itself
        if given != wanted and not (is_picture and (given[2], *given[:2]) == wanted):
            raise ValueError(f"the model observed shape {wanted}, but this env gives {given}")

    def __str__(self) -> str:
        return self._name

    def __deepcopy__(self, memo: Any) -> "ModelPolicy":
        return copy.copy(self)  # it refers to a model and to envs, which are not ours to copy

    def _observe(self, seen: Any, starts: Flags, memories: list[Any]) -> tuple[Any, list[Any]]:
        kept = []
        for stage, memory in zip(self._stages, memories, strict=True):
            seen, memory = stage(seen, starts, memory)
            kept.append(memory)
        return seen, kept

    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        (state, stacks), starts = memory or (None, [None] * len(self._stages)), turn.starts()
        seen, stacks = self._observe(turn.frames(), starts, stacks)
        noise = None if self._greedy else turn.noise()
        actions, state = predict(self._network, seen, state, starts, turn.masks, noise)
        return actions, (state, stacks)

    def own_tasks(self) -> list[Task]:
        return self._tasks
