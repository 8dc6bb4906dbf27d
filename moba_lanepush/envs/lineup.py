"""Who plays the seats that the caller does not, where that is more than one compiled bot."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.kernels import OUTSIDE
from moba_lanepush.engine.state import SEAT_COUNT
from moba_lanepush.engine.vocabulary import Flags, Integers, Side
from moba_lanepush.policies.interface import BotPolicy, Player, Policy
from moba_lanepush.tasks.task import Pool

# The policies that play one game, each with its seats.
type Seating = tuple[tuple[Policy, tuple[int, ...]], ...]


class _Draw(NamedTuple):
    """A side's pool, ready to draw from. `players` has those of its choices that are no bots."""

    thresholds: NDArray[np.float64]
    bots: Integers
    players: dict[int, Player]


class Lineup:
    """Draws a policy for each game as it starts, and asks each policy once a tick.

    Attributes:
        is_needed: Whether it has anything to do.
    """

    def __init__(self, batch: GameBatch) -> None:
        self._batch, self.is_needed = batch, False
        self._players: list[Player] = []
        self._draws: dict[Side, _Draw] = {}

    def _player(self, policy: Policy, seats: Sequence[int]) -> Player:
        for player in self._players:
            if player.policy == policy and player.seats.tolist() == list(seats):
                return player
        self._players.append(player := Player(policy, self._batch, np.array(seats, np.int64)))
        player.games[:] = False
        return player

    def _drop_idle_players(self) -> None:
        pooled = {player for draw in self._draws.values() for player in draw.players.values()}
        self._players = [each for each in self._players if each in pooled or each.games.any()]
        self.is_needed = bool(self._draws or self._players)

    def set_pools(self, pools: Mapping[Side, tuple[Pool, Sequence[int]]]) -> None:
        """Draw later games' policies from these pools, for these seats. Games in play go on."""
        self._draws = {}
        for side, (pool, seats) in pools.items():
            weights = np.cumsum([weight for _, weight in pool])
            bots = [each.bot if isinstance(each, BotPolicy) else OUTSIDE for each, _ in pool]
            outside = [choice for choice, bot in enumerate(bots) if bot == OUTSIDE]
            players = {choice: self._player(pool[choice][0], seats) for choice in outside}
            self._draws[side] = _Draw(weights[:-1] / weights[-1], np.array(bots, np.int64), players)
        self._drop_idle_players()

    def fill(self, started: Flags) -> None:
        """Fill the seats of the games that have just started."""
        if not len(indices := np.flatnonzero(started)):
            return
        for player in self._players:
            player.games[indices] = False
        for side, draw in self._draws.items():
            shares = self._batch.draws(indices, np.full(len(indices), SEAT_COUNT + side), 1)
            choices = np.searchsorted(draw.thresholds, shares[:, 0], "right")
            self._batch.hand_over(indices, side.value, draw.bots[choices])
            for choice, player in draw.players.items():
                player.games[indices[choices == choice]] = True
        self._drop_idle_players()

    def act(self) -> None:
        """Give the policies' avatars their actions, once all have chosen: one may raise."""
        for player, (slots, actions) in [(each, each.choose()) for each in self._players]:
            indices, columns = np.divmod(slots, len(player.seats))
            self._batch.hold_actions(indices, player.seats[columns], actions)

    def seating(self, index: int) -> Seating:
        """Return who plays a game, for its saved state."""
        players = [player for player in self._players if player.games[index]]
        if any(player.policy.remembers for player in players):
            raise ValueError(
                "a policy with memory plays this game, and a state cannot hold that; "
                "copy the env with copy.deepcopy instead"
            )
        seating = [(player.policy, tuple(player.seats.tolist())) for player in players]
        return tuple(sorted(seating, key=lambda entry: entry[1]))

    def seat(self, index: int, seating: Seating) -> None:
        """Let these policies go on with a game that has been restored."""
        for player in self._players:
            player.games[index] = False
        for policy, seats in seating:
            self._player(policy, seats).games[index] = self.is_needed = True
