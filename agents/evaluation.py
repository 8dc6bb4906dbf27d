"""Win rates over a fixed list of seeds that training never draws."""

import copy
import dataclasses
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.base_class import BaseAlgorithm

from moba_lanepush.agents.agent import Agent, load_agent, shipped_agents
from moba_lanepush.data.episodes import Policy, game_for, play_episodes
from moba_lanepush.encoder import RAW, EncoderLike, load_unless_raw
from moba_lanepush.game.batch import GameBatch
from moba_lanepush.game.checks import whole_number
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike
from moba_lanepush.game.seeds import FIRST_TEST_SEED, FIRST_TRAINING_SEED
from moba_lanepush.game.teams import side_batch
from moba_lanepush.game.vocabulary import (
    BOT_NAMES,
    FRAME_SHAPE,
    WINNING_OUTCOMES,
    Flags,
    Floats,
    Outcome,
    Side,
    member_named,
)

MAX_EPISODES = 10_000_000
_GAMES_AT_ONCE = 2_000
_Z_95 = 1.959964


class Episode(NamedTuple):
    """One game: `reset(seed=seed)` starts it again."""

    seed: int
    won: bool
    outcome: str
    ticks: int
    reward: float


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """A policy's episodes, and their summary."""

    episodes: list[Episode] = dataclasses.field(repr=False)

    @property
    def win_rate(self) -> float:
        """The share of episodes won."""
        return sum(episode.won for episode in self.episodes) / len(self.episodes)

    @property
    def interval(self) -> tuple[float, float]:
        """The win rate's 95% Wilson interval."""
        rate, pull = self.win_rate, _Z_95**2 / len(self.episodes)
        half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
        low, high = ((rate + pull / 2 + sign * half) / (1 + pull) for sign in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def __str__(self) -> str:
        low, high = self.interval
        games = len(self.episodes)
        return (
            f"{self.win_rate:.1%} wins over {games:,} games (95% interval {low:.1%} to {high:.1%})"
        )


class _ModelPolicy:
    """An SB3 model, behind the encoder that it was trained on."""

    def __init__(self, model: BaseAlgorithm, encoder: EncoderLike, greedy: bool) -> None:
        self.model, self.greedy, self.masked = model, greedy, isinstance(model, MaskablePPO)
        env = model.get_env()
        if encoder is None and model.observation_space.shape == FRAME_SHAPE:
            encoder = RAW
        elif encoder is None and env is not None and env.has_attr("encoder"):
            encoder = env.get_attr("encoder", 0)[0]
        if encoder is None:
            raise ValueError(
                "the model does not say which encoder it was trained on; pass encoder="
            )
        self.encoder = load_unless_raw(encoder)
        self.normaliser = model.get_vec_normalize_env()

    def __call__(self, frames: Floats, masks: Flags | None = None) -> Any:
        seen: Any = frames if self.encoder is None else self.encoder.encode(frames)
        if self.normaliser is not None:
            seen = self.normaliser.normalize_obs(seen)
        extra = {"action_masks": masks} if self.masked else {}
        return self.model.predict(seen, deterministic=self.greedy, **extra)[0]  # type: ignore[arg-type]


def as_policy(
    policy: Any, encoder: EncoderLike = None, greedy: bool = False, seed: int = 0
) -> Policy:
    """Return anything that `evaluate` takes as a repeatable policy."""
    if isinstance(policy, BaseAlgorithm):
        return _ModelPolicy(policy, encoder, greedy)
    is_folder = isinstance(policy, str | Path) and Path(policy).is_dir()
    if policy in shipped_agents() or (is_folder and policy not in BOT_NAMES):
        policy, encoder = load_agent(policy, encoder), None
    if not callable(policy) and policy not in BOT_NAMES:
        raise ValueError(
            f"unknown policy {policy!r}; choose from {', '.join([*BOT_NAMES, *shipped_agents()])}, "
            "or give the folder of a trained agent"
        )
    if encoder is not None:
        raise ValueError("encoder= goes with an SB3 model or an agent's name or folder")
    if isinstance(policy, Agent):
        policy = copy.copy(policy)
        policy.greedy |= greedy
        policy.seed(seed)
    return policy  # type: ignore[no-any-return]


def _play(policy: Policy, batch: GameBatch, seeds: range, side: Side) -> list[Episode]:
    rewards = np.zeros((len(seeds), len(batch.seats)))
    for tick in play_episodes(policy, batch, seeds):
        rewards.flat[tick.slots] += tick.rewards
    outcomes = batch.observe().team_outcomes()
    columns = (seeds, outcomes.tolist(), batch.games["tick"].tolist(), rewards.sum(1).tolist())
    return [
        Episode(seed, code == WINNING_OUTCOMES[side], Outcome(code).name.lower(), ticks, reward)
        for seed, code, ticks, reward in zip(*columns, strict=True)
    ]


def evaluate(
    policy: Any,
    scenario: ScenarioLike | None = None,
    side: str | None = None,
    episodes: int = 2_000,
    *,
    team: bool | None = None,
    rules: RulesLike = None,
    board: str | None = None,
    reward: str = "shaped",
    encoder: EncoderLike = None,
    greedy: bool = False,
    first_seed: int = FIRST_TEST_SEED,
) -> Evaluation:
    """Play one episode for each of the seeds from `first_seed` on.

    Args:
        policy: A bot's name, an agent or its name or folder, an SB3 model, or a function from
            (N, 7, 9, 5) frames to N actions.
        scenario: By default an agent's own, else `lane`.
        side: By default an agent's own, else `attackers`.
        episodes: How many games to play.
        team: Whether the policy plays every avatar of the side; by default as an agent was trained.
        rules: By default an agent's own, else the standard ones.
        board: A drawing to play instead of the scenario's maps.
        reward: The scheme that the rows' rewards follow.
        encoder: For an SB3 model, if it has no env that says.
        greedy: Whether an agent or model takes its likeliest action instead of drawing one.
        first_seed: Change it while tuning, so that the default seeds stay unseen.
    """
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    first = whole_number("first_seed", first_seed, 0, FIRST_TRAINING_SEED - count)
    player = as_policy(policy, encoder, greedy, first)
    game = game_for(player, scenario=scenario, side=side, rules=rules, team=team)
    chosen, seeds, played = member_named(Side, game["side"]), range(first, first + count), []
    with torch.random.fork_rng([]):
        torch.manual_seed(first)
        for start in range(0, count, _GAMES_AT_ONCE):
            part = seeds[start : start + _GAMES_AT_ONCE]
            batch = side_batch(len(part), board=board, reward=reward, **game)
            played += _play(player, batch, part, chosen)
    return Evaluation(played)
