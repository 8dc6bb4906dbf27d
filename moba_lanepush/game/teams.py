"""Games in which every avatar of a side is played from outside."""

from collections.abc import Sequence

from moba_lanepush.game.batch import GameBatch, seat_of
from moba_lanepush.game.layout import ScenarioLike, as_mix, pack_mix
from moba_lanepush.game.rules import RulesLike, as_rules
from moba_lanepush.game.vocabulary import MAX_AVATARS, Side, member_named


def team_seats(
    sides: Sequence[Side], scenario: ScenarioLike, board: str | None, rules: RulesLike
) -> list[int]:
    """Return the seat of every avatar that the scenario can field on these sides."""
    layouts, seats = pack_mix(as_mix(scenario, board), as_rules(rules), set(sides)), []
    for side in sides:
        count = layouts["most_avatars"][:, side].max()
        if count > MAX_AVATARS:
            name = side.name.lower()
            raise ValueError(f"the {name} have {count} avatars; the limit is {MAX_AVATARS}")
        seats += [seat_of(side, rank) for rank in range(count)]
    if not seats:
        raise ValueError("side='defenders' needs a defending avatar, and the scenario has none")
    return seats


def side_batch(
    count: int,
    scenario: ScenarioLike = "lane",
    side: str = "attackers",
    *,
    team: bool = False,
    board: str | None = None,
    rules: RulesLike = None,
    reward: str = "shaped",
    num_threads: int = 1,
) -> GameBatch:
    """Return games that seat the side's first avatar or, with `team`, all of them."""
    chosen = member_named(Side, side)
    seats = team_seats([chosen], scenario, board, rules) if team else [seat_of(chosen)]
    return GameBatch(
        count, seats, scenario, board=board, rules=rules, reward=reward, num_threads=num_threads
    )
