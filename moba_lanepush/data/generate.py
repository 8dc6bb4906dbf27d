"""Frames from the generator that `reset()` uses: of new maps, or of played games."""

import numpy as np

from moba_lanepush.data.episodes import Policy, policy_actions
from moba_lanepush.envs.vector import LanePushVectorEnv
from moba_lanepush.game.batch import GameBatch
from moba_lanepush.game.checks import real_number, whole_number
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike
from moba_lanepush.game.seeds import training_seed
from moba_lanepush.game.vocabulary import ACTION_COUNT, FRAME_SHAPE, Floats

ANNOTATIONS = 5
MAX_FRAMES_IN_MEMORY = 8_000_000  # 10 GB

_FRAMES_A_SLOT = 250  # several games each, so that late ticks are as common as in play
_MOST_SLOTS = 256


def new_frames(count: int) -> Floats:
    """Return room for so many frames, or refuse more than memory is likely to hold."""
    name = "the number of frames in memory (`lanepush dataset` writes more to disk)"
    return np.empty((whole_number(name, count, 1, MAX_FRAMES_IN_MEMORY), *FRAME_SHAPE), np.float32)


def write_opening_frames(
    frames: Floats,
    env_seed: int,
    scenario: ScenarioLike,
    rules: RulesLike = None,
    annotations: int = ANNOTATIONS,
) -> int:
    """Fill `frames` with every avatar's view of new maps; return how many maps that took."""
    batch = GameBatch(1, [], scenario, rules=rules)
    batch.seed([env_seed])
    return batch.write_opening_frames(frames, whole_number("annotations", annotations, 1, 1000))


def write_played_frames(
    frames: Floats, env_seed: int, env: LanePushVectorEnv, policy: Policy, noise: float = 0.0
) -> int:
    """Fill `frames` with what a policy sees, a random action with chance `noise`.

    Return how many games began.
    """
    seen, _ = env.reset(seed=env_seed)
    slots, games, chance = env.num_envs, env.num_envs, np.random.default_rng(env_seed)
    for start in range(0, len(frames), slots):
        frames[start : start + slots] = seen[: len(frames) - start]
        actions = policy_actions(policy, env.batch, seen)
        if noise:
            slips = chance.random(slots) < noise
            actions = np.where(slips, chance.integers(ACTION_COUNT, size=slots), actions)
        seen, _, terminated, truncated, _ = env.step(actions)
        games += int(np.count_nonzero(terminated | truncated))
    return games


def write_frames(
    frames: Floats,
    env_seed: int,
    scenario: ScenarioLike | None,
    policy: Policy | None,
    side: str,
    rules: RulesLike,
    noise: float = 0.0,
) -> int:
    """Fill `frames` from new maps or, given a policy, from play; return how many maps it took."""
    if policy is None:
        return write_opening_frames(frames, env_seed, scenario or "scatter", rules)
    slots = min(-(-len(frames) // _FRAMES_A_SLOT), _MOST_SLOTS)
    env = LanePushVectorEnv(slots, scenario or "lane", side, rules=rules, autoreset_mode="SameStep")
    return write_played_frames(frames, env_seed, env, policy, real_number("noise", noise, 0, 1))


def generate_frames(
    count: int,
    scenario: ScenarioLike | None = None,
    seed: int = 0,
    *,
    policy: Policy | None = None,
    side: str = "attackers",
    rules: RulesLike = None,
) -> Floats:
    """Return (count, 7, 9, 5) frames.

    They are every avatar's view of new `scatter` maps, five annotations a map; or, given a
    policy, what it sees as it plays `lane`. `scenario` changes either default.
    """
    frames = new_frames(count)
    write_frames(frames, training_seed(seed, "frames"), scenario, policy, side, rules)
    return frames
