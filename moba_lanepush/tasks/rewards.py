"""Rewards: a scheme's name, or weights of named terms."""

from collections.abc import Mapping
from typing import Any

from moba_lanepush.checks import real_number, require_known
from moba_lanepush.engine.vocabulary import Reward, Term, member_named

type RewardLike = str | Mapping[str, float]
# A scheme's name, or (term, weight) pairs.
type FrozenReward = str | tuple[tuple[str, float], ...]

_SCHEMES = {
    "shaped": {"win": 1, "loss": -1, "progress": 1},
    "sparse": {"win": 1, "loss": -1},
    "bold": {"win": 1, "progress": 1},
}
TERM_NAMES = tuple(term.name.lower() for term in Term)
_LARGEST = 1e9


def frozen_reward(reward: Any) -> FrozenReward:
    """Return what a `reward=` argument means."""
    if not isinstance(reward, Mapping | tuple):
        return member_named(Reward, reward).name.lower()
    weights = dict(reward)
    for name in weights or [""]:
        require_known("reward term", name, TERM_NAMES)
    return tuple(
        (name, real_number(f"the weight of {name}", weights[name], -_LARGEST, _LARGEST))
        for name in sorted(weights)
    )


def weights_of(reward: FrozenReward) -> dict[Term, float]:
    """Return the weight of each term that has one."""
    named: Any = _SCHEMES[reward] if isinstance(reward, str) else dict(reward)
    return {member_named(Term, name): weight for name, weight in named.items()}
