"""The scripts of towers, creeps and avatars.

A script keeps no memory. It knows the goals, the clock, the walls and where structures stand, and
sees units and items only in its own frame.
"""

from moba_lanepush.engine.actions import reach
from moba_lanepush.engine.bitset import NO_CELLS
from moba_lanepush.engine.cells import intersects, within
from moba_lanepush.engine.expert import expert
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.reflex import reflex
from moba_lanepush.engine.rng import peek_fraction
from moba_lanepush.engine.sight import (
    foes_seen,
    items_seen,
    open_structures,
)
from moba_lanepush.engine.skills import TEMPER, pursue, push
from moba_lanepush.engine.state import (
    Game,
    Unit,
    goal_of,
    is_avatar,
)
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    NEUTRAL,
    Action,
    Bot,
    Goal,
    Kind,
)
from moba_lanepush.jit import inlined, kernel


@inlined
def _creep(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    foes = foes_seen(game, unit)
    engaged = intersects(foes | open_structures(game, unit), reach(rules, unit))
    if not engaged and peek_fraction(game, unit.cell) >= rules.creep_pace:
        return Action.WAIT
    return push(game, rules, unit, foes & within(unit.cell, TEMPER), NO_CELLS)


@kernel
def _rush(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Make straight for the goal, and fight whatever is in range unless that is to get home."""
    goal, foes = goal_of(game, unit.team), foes_seen(game, unit)
    if game.is_lane_push or goal in (Goal.NONE, Goal.DESTROY, Goal.RAZE, Goal.OUTLAST):
        return push(game, rules, unit, foes, items_seen(game, unit, Kind.KEY))
    if goal != Goal.REACH and intersects(foes, reach(rules, unit)):
        return Action.ATTACK_UNIT
    return pursue(game, rules, unit, NO_CELLS)


@kernel
def avatar_action(game: Game, rules: RulesRecord, unit: Unit, bot: int) -> int:
    """Return what the bot would do with this avatar."""
    if bot == Bot.EXPERT:
        return expert(game, rules, unit).value
    if bot == Bot.REFLEX:
        return reflex(game, rules, unit).value
    if bot == Bot.RUSH:
        return _rush(game, rules, unit).value
    if bot == Bot.RANDOM:
        return int(peek_fraction(game, unit.cell) * ACTION_COUNT)
    return Action.WAIT.value


@inlined
def scripted_action(game: Game, rules: RulesRecord, unit: Unit) -> int:
    """Return the action of a unit that nobody outside controls."""
    if is_avatar(unit.kind):
        return avatar_action(game, rules, unit, unit.bot)
    if unit.kind == Kind.CREEP and unit.team != NEUTRAL:
        return _creep(game, rules, unit).value
    return Action.ATTACK_UNIT.value if unit.kind == Kind.TOWER else Action.WAIT.value
