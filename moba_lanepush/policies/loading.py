"""From whatever users pass as a policy to a `Policy`, and to the task that it is to play."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from moba_lanepush.encoder import EncoderLike
from moba_lanepush.engine.vocabulary import BOT_NAMES, Bot, member_named
from moba_lanepush.policies.agent import (
    AGENT_SETTINGS,
    Agent,
    AgentPolicy,
    load_agent,
    shipped_agents,
)
from moba_lanepush.policies.interface import BotPolicy, FunctionPolicy, Policy, PredictorPolicy
from moba_lanepush.storage import PathLike, built_in_name
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.task import ROLES, USUAL, Task, TaskSettings


def is_sb3_model(policy: Any) -> bool:
    """Is it a Stable-Baselines3 model? Whoever has one has imported that, so we need not."""
    sb3 = sys.modules.get("stable_baselines3.common.base_class")
    return sb3 is not None and isinstance(policy, sb3.BaseAlgorithm)


def _named(policy: PathLike, encoder: EncoderLike) -> Bot | Agent:
    names = [*BOT_NAMES, *shipped_agents()]
    name = built_in_name(policy, names, AGENT_SETTINGS)
    if name in BOT_NAMES:
        return member_named(Bot, name)
    if name is None and (policy == "" or not Path(policy).is_dir()):
        raise ValueError(
            f"unknown policy {str(policy)!r}; choose from {', '.join(names)}, "
            "or give the folder of a trained agent"
        )
    return load_agent(policy, encoder)


def _stored(described: Mapping[str, Any]) -> Policy:
    if not {"agent", "greedy", "folder"} <= described.keys():
        raise ValueError(
            f"the game was played with {described.get('unstored', described)}, which could not be "
            "stored; pass it, or another policy, as opponent= or teammate="
        )
    agent = load_agent(Path(described["folder"]))
    if agent.digest != described["agent"]:
        raise ValueError(f"{agent.folder} holds another agent than the game was played with")
    return AgentPolicy(agent, described["greedy"])


def as_policy(
    policy: Any, *, encoder: EncoderLike = None, env: Any = None, greedy: bool = False
) -> Policy:
    """Return anything that can fill a seat as a `Policy`.

    Args:
        policy: A bot's name; an agent, or its name or folder; an SB3 model; a function from
            (N, 7, 9, 5) frames to N actions; or an object with SB3's `predict`, for memory.
        encoder: What a model observed, or another encoder of a named agent's space.
        env: The env that a model was trained on, with its wrappers, if it has none itself.
        greedy: Whether an agent or a model takes its likeliest action instead of drawing one.
    """
    if is_sb3_model(policy):
        from moba_lanepush.agents.models import ModelPolicy

        return ModelPolicy(policy, encoder, env, greedy)
    if env is not None:
        raise ValueError("env= goes with an SB3 model; other policies are given frames")
    if isinstance(policy, str | os.PathLike):
        policy = _named(policy, encoder)
        encoder = None if isinstance(policy, Agent) else encoder
    if encoder is not None:
        raise ValueError("encoder= goes with an SB3 model or an agent's name or folder")
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Bot):
        return BotPolicy(policy)
    if isinstance(policy, Agent):
        return AgentPolicy(policy, greedy)
    if isinstance(policy, Mapping):
        return _stored(policy)
    if hasattr(policy, "predict"):
        return PredictorPolicy(policy)
    if callable(policy):
        return FunctionPolicy(policy)
    raise ValueError(
        f"unknown policy {policy!r}; give a bot's name ({', '.join(BOT_NAMES)}), an agent, "
        "an SB3 model, or a function from frames to actions"
    )


def with_policies(task: Task) -> Task:
    """Return the task with its opponents and teammates loaded."""
    pools: dict[str, Any] = {
        role: tuple((as_policy(policy), weight) for policy, weight in pool)
        for role in ROLES
        if (pool := getattr(task, role))
    }
    return dataclasses.replace(task, **pools) if pools else task


def task_for(
    policy: Policy | None,
    scenario: ScenarioLike | None = None,
    side: str | None = None,
    **settings: Unpack[TaskSettings],
) -> Task:
    """Return what the caller says, else the policy's own, else the usual."""
    own = [USUAL] if policy is None else policy.own_tasks()
    task, *others = (each.changed(scenario, side, **settings) for each in own)
    for other in others:
        if differing := [name for name, value in vars(task).items() if vars(other)[name] != value]:
            raise ValueError(f"the model's envs differ in {differing[0]}; say which to play")
    return with_policies(task)
