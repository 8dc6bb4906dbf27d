"""Whole episodes of a policy as a Minari dataset."""

import statistics
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from moba_lanepush.checks import missing_extra, whole_number
from moba_lanepush.data.episodes import Tick, episodes_of, play_ticks
from moba_lanepush.engine.vocabulary import Bot, Outcome
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Policy
from moba_lanepush.policies.loading import as_policy, task_for
from moba_lanepush.policies.records import describe_task, policies_in, task_keywords
from moba_lanepush.storage import PathLike, creating, write_bytes
from moba_lanepush.tasks.mixes import ScenarioLike, as_mix
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import Task, TaskSettings
from moba_lanepush.variables import environment

_ROOT_VARIABLE = "MINARI_DATASETS_PATH"
_GAMES_AT_ONCE, _REFERENCE_GAMES = 256, 500


def _episodes(policy: Policy, task: Task, seeds: range) -> Iterator[dict[str, Any]]:
    """Yield the fields of one Minari `EpisodeBuffer` a seed."""
    ticks = play_ticks(policy, Arena(task, len(seeds)), seeds)
    every = Tick(*map(np.stack, zip(*ticks, strict=True)))
    for game, seed in enumerate(seeds):
        played = every.played[:, game]
        yield {
            "seed": seed,
            "observations": every.frames[: played.sum() + 1, game],
            "actions": every.actions[played, game],
            "rewards": every.rewards[played, game],
            "terminations": every.outcomes[played, game] != Outcome.UNDECIDED,
            "truncations": every.truncated[played, game],
        }


def _recorded_env(task: Task, folder: Path) -> gym.Env[Any, Any]:
    """Return an env whose spec gives the task again, once the dataset lies in `folder`."""
    keywords = task_keywords(describe_task(task), folder)
    limit = keywords.pop("max_episode_steps", None)
    is_own = any(each.tick_limit for each, _ in as_mix(task.scenario))
    env = gym.make("LanePush-Custom-v0" if is_own else "LanePush-v0", max_episode_steps=limit)
    assert env.unwrapped.spec is not None
    env.unwrapped.spec.kwargs = keywords  # making the env from them would load its policies
    return env


def _reference_scores(task: Task) -> dict[str, Any]:
    """Return the mean returns that Minari's `get_normalized_score` maps to 0 and 1."""
    first, scores = training_seed(0, "reference"), dict[str, Any]()
    seeds = range(first, first + _REFERENCE_GAMES)
    for name, bot in (("ref_min_score", Bot.RANDOM), ("ref_max_score", Bot.EXPERT)):
        arena = Arena(task, len(seeds))
        played = episodes_of(arena, seeds, play_ticks(as_policy(bot), arena, seeds))
        scores[name] = statistics.fmean(episode.reward for episode in played)
    return scores | {"num_episodes_average_score": len(seeds)}


def _move_namespaces(scratch: Path, home: Path) -> None:
    """Minari knows a namespace by a file in its folder."""
    for made in scratch.rglob("namespace_metadata.json"):
        if not (wanted := home / made.relative_to(scratch)).exists():
            write_bytes(wanted, made.read_bytes())


def write_demonstrations(
    dataset_id: str,
    policy: Any = "expert",
    episodes: int = 1_000,
    *,
    scenario: ScenarioLike | None = None,
    side: str | None = None,
    seed: int = 0,
    root: PathLike | None = None,
    progress: bool = False,
    **settings: Unpack[TaskSettings],
) -> Path:
    """Write a new dataset, with an id like `lanepush/expert-v0`, under Minari's root or `root`."""
    try:
        import minari
        from minari.data_collector import EpisodeBuffer
    except ImportError as error:
        raise missing_extra("minari") from error
    try:
        minari.dataset.minari_dataset.parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise ValueError(f"a Minari id looks like lanepush/expert-v0, not {dataset_id!r}") from None
    first = training_seed(seed, "demonstrations")
    seeds = range(first, first + whole_number("episodes", episodes, 1))
    task = task_for(player := as_policy(policy), scenario, side, **settings)
    if len(task.benches) > 1:
        raise ValueError("a Minari dataset holds one agent's episodes; choose a side")
    if task.team:  # it holds the first avatar's
        task = task.changed(teammate=player)
    Arena(task)  # refuses a bad setting before anything is written
    home = Path(minari.storage.get_dataset_path() if root is None else root)
    folder = (home / dataset_id).resolve()
    with creating(folder) as draft, environment({_ROOT_VARIABLE: str(draft.with_name("minari"))}):
        # Minari warns of each optional field left out, such as the author's address.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            env, name = _recorded_env(task, folder), str(player)
            dataset = minari.create_dataset_from_buffers(dataset_id, [], env, algorithm_name=name)
        # Given these at the start, Minari would make the env, whose policies are not yet stored.
        dataset.storage.update_metadata(_reference_scores(task))
        for start in tqdm(range(0, episodes, _GAMES_AT_ONCE), "batches", disable=not progress):
            played = _episodes(player, task, seeds[start : start + _GAMES_AT_ONCE])
            dataset.update_dataset_from_buffer([EpisodeBuffer(**fields) for fields in played])
        (draft.with_name("minari") / dataset_id).rename(draft)
        for other in policies_in(task):
            other.store(draft)
        _move_namespaces(draft.with_name("minari"), home)
    return folder
