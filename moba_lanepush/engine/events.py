"""What happened in the last tick, read from the units' records: to list it, or to count it."""

from typing import Any

import numpy as np

from moba_lanepush.engine.actions import retaliation
from moba_lanepush.engine.records import Setup
from moba_lanepush.engine.state import NOBODY, Game, Unit, is_avatar, is_structure
from moba_lanepush.engine.vocabulary import NEUTRAL, Action, Event, Kind, Term
from moba_lanepush.jit import inlined, kernel

EVENT = np.dtype([(name, np.int32) for name in ("game", "event", "who", "whom", "amount")])
MOST_EVENTS_A_UNIT = 7
DROPPED_KEY = -1  # in place of the item that a unit collected


@inlined
def _count(game: Game, setup: Setup, unit: Unit, term: Term, amount: int) -> None:
    if unit.seat != NOBODY:
        game.totals[unit.seat, term.value] += amount
        game.earned[unit.seat] += setup.weights[game.reward, term.value] * amount


@inlined
def _count_event(
    game: Game, setup: Setup, event: Event, who: Unit, whom: Unit, amount: int
) -> None:
    if event == Event.HIT:
        on_walker = Term.DAMAGE if is_avatar(whom.kind) else Term.CREEP_DAMAGE
        dealt = Term.STRUCTURE_DAMAGE if is_structure(whom.kind) else on_walker
        _count(game, setup, who, dealt, amount)
        _count(game, setup, whom, Term.DAMAGE_TAKEN, amount)
    elif event == Event.KILL and is_avatar(whom.kind):
        _count(game, setup, who, Term.KILL, 1)
    elif event == Event.KILL and whom.team == NEUTRAL:
        _count(game, setup, who, Term.NEUTRAL_KILL, 1)
    elif event == Event.LAST_HIT:
        _count(game, setup, who, Term.LAST_HIT, 1)
    elif event == Event.DEATH:
        _count(game, setup, who, Term.DEATH, 1)
    elif event == Event.HEAL:
        _count(game, setup, who, Term.HEALING, amount)
    elif event == Event.MEDICINE:
        _count(game, setup, who, Term.MEDICINE, amount)
    elif event == Event.ADRENALINE:
        _count(game, setup, who, Term.ADRENALINE, amount)
    elif event == Event.KEY:
        _count(game, setup, who, Term.KEY, 1)


@kernel
def _note(
    game: Game, setup: Setup, rows: Any, row: int, event: Event, who: int, whom: int, amount: int
) -> int:
    if rows is None:
        _count_event(game, setup, event, game.units[who], game.units[whom], amount)
    else:
        rows[row].event, rows[row].who, rows[row].whom = event.value, who, whom
        rows[row].amount = amount
    return row + 1


@kernel
def _note_hit(
    game: Game, setup: Setup, rows: Any, row: int, who: int, whom: int, amount: int
) -> int:
    row = _note(game, setup, rows, row, Event.HIT, who, whom, amount)
    if game.units[whom].health == 0:
        row = _note(game, setup, rows, row, Event.KILL, who, whom, 1)
    return row


@inlined
def is_last_hit(game: Game, unit: Unit) -> bool:
    """Did it just kill one of the other team's creeps, with a hit that alone was enough?"""
    victim = game.units[unit.victim]
    lethal = unit.action == Action.ATTACK_UNIT and unit.lethal and victim.health == 0
    return bool(lethal and victim.kind == Kind.CREEP and victim.team != NEUTRAL)


@kernel
def note_events(game: Game, setup: Setup, rows: Any, row: int) -> int:
    """Write the events into `rows` from `row` on, or with `None` add them to the seats' totals."""
    for who in range(game.unit_count):
        unit = game.units[who]
        whom, amount = unit.victim, unit.amount
        if unit.action == Action.ATTACK_UNIT or unit.action == Action.ATTACK_STRUCTURE:
            row = _note_hit(game, setup, rows, row, who, whom, amount)
            back = retaliation(setup.rules, unit, game.units[whom])
            if back:
                row = _note_hit(game, setup, rows, row, whom, who, back)
            if is_last_hit(game, unit):
                row = _note(game, setup, rows, row, Event.LAST_HIT, who, whom, 1)
        elif unit.action == Action.USE and amount:
            row = _note(game, setup, rows, row, Event.HEAL, who, whom, amount)
        if unit.item:
            event = Event.MEDICINE if unit.item == Kind.MEDICINE else Event.ADRENALINE
            if unit.item == Kind.KEY or unit.item == DROPPED_KEY:
                event, amount = Event.KEY if unit.item == Kind.KEY else Event.KEY_DROP, 1
            source = whom if event == Event.KEY and unit.action == Action.USE else who
            row = _note(game, setup, rows, row, event, who, source, amount)
        if unit.health == 0 and unit.change < 0:
            row = _note(game, setup, rows, row, Event.DEATH, who, who, 1)
    return row
