"""Drawn boards: one token a cell, such as `A1*@5/900!+Bu`, read and written."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.cells import cell_at
from moba_lanepush.engine.records import PIECE
from moba_lanepush.engine.state import Game, other_team
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    GLYPHS,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_LEVEL,
    MORTALS,
    NEUTRAL,
    STRUCTURES,
    UNITS,
    WALKERS,
    Kind,
    Side,
)
from moba_lanepush.tasks.board_text import Token, split_drawing
from moba_lanepush.tasks.rules import Rules

_KINDS = {glyph.lower(): Kind(code) for code, glyph in enumerate(GLYPHS)} | {".": Kind.VOID}
_FLOORS = (Kind.VOID, Kind.BUSH, Kind.MEDICINE, Kind.ADRENALINE, Kind.KEY)
_GLYPH = re.compile(r"[a-z]+|.", re.IGNORECASE)
_MARKS = re.compile(
    r"(?P<team>[0-9]{1,9})?(?P<key>\*)?(?:@(?P<level>-?[0-9]{1,9}))?(?:/(?P<health>-?[0-9]{1,9}))?"
    r"(?P<agent>!)?(?:\+(?P<beneath>[a-z]+|\.))?",
    re.IGNORECASE,
)
_MARK_OWNERS = {
    "key": ("carry a key", WALKERS),
    "level": ("have a level", WALKERS),
    "health": ("have health", MORTALS),
    "agent": ("be the agent", AVATARS),
    "beneath": ("stand on something", UNITS),
}


class _Piece(NamedTuple):
    cell: int
    kind: Kind
    team: int = NEUTRAL
    level: int = 0
    health: int = 0
    has_key: bool = False
    group: int = 0


@dataclasses.dataclass(frozen=True)
class Board:
    """A drawing's objects in reading order, except that the marked agent comes first."""

    pieces: NDArray[np.void]
    attacking_team: int

    def team(self, side: Side) -> int:
        """Return the team that plays this side."""
        return self.attacking_team if side == Side.ATTACKERS else other_team(self.attacking_team)

    def count(self, kinds: Sequence[Kind], side: Side | None) -> int:
        """Return how many objects of these kinds the side has, or for `None` nobody."""
        ours = self.pieces["team"] == (NEUTRAL if side is None else self.team(side))
        return int(np.count_nonzero(np.isin(self.pieces["kind"], kinds) & ours))


def _kind(token: Token, glyph: str) -> Kind:
    if glyph.lower() not in _KINDS:
        raise token.error(f"unknown glyph {glyph!r}; choose from . {' '.join(GLYPHS)}")
    return _KINDS[glyph.lower()]


def _bounded(token: Token, name: str, text: str | None, default: int, high: int) -> int:
    value = default if text is None else int(text)
    if not 1 <= value <= high:
        raise token.error(f"the {name} of {token.text!r} must be from 1 to {high}")
    return value


def _team(token: Token, kind: Kind, text: str | None) -> int:
    team = int(text or NEUTRAL)
    teams = (NEUTRAL, 1, 2) if kind == Kind.CREEP else (1, 2) if kind in UNITS else (NEUTRAL,)
    if team not in teams:
        choices = " or ".join(f"{GLYPHS[kind]}{choice or ''}" for choice in teams)
        raise token.error(f"{token.text!r} has an impossible alliance; write {choices}")
    return team


def _read_cell(token: Token, cell: int, rules: Rules) -> tuple[list[_Piece], bool]:
    """Return what the cell holds, the upper thing first, and whether it is marked as the agent."""
    glyph = _GLYPH.findall(token.text)[0]
    kind = _kind(token, glyph)
    marks = _MARKS.fullmatch(token.text, len(glyph))
    if marks is None:
        raise token.error(
            f"cannot read {token.text!r}; after the glyph come, each optional and in this order, "
            "alliance, * for a key, @level, /health, ! for the agent, +glyph beneath: A1*@5/900!+Bu"
        )
    for mark, (ability, owners) in _MARK_OWNERS.items():
        if marks[mark] and kind not in owners:
            raise token.error(f"{GLYPHS[kind]} ({kind.name.lower()}) cannot {ability}")
    level = _bounded(token, "level", marks["level"], 1, MAX_LEVEL) if kind in WALKERS else 0
    full = rules.health(kind, level)
    health = _bounded(token, "health", marks["health"], full, full) if full else 0
    beneath = _kind(token, marks["beneath"] or ".")
    if beneath not in _FLOORS:
        raise token.error(f"nothing stands on {GLYPHS[beneath]}; choose from Bu M Ad K")
    upper = _Piece(cell, kind, _team(token, kind, marks["team"]), level, health, bool(marks["key"]))
    pieces = [piece for piece in (upper, _Piece(cell, beneath)) if piece.kind != Kind.VOID]
    return pieces, bool(marks["agent"])


def _attacking_team(settings: list[Token]) -> int:
    for setting in settings:
        if setting.text not in ("1", "2"):
            raise setting.error(f"attackers must be team 1 or 2, not {setting.text!r}")
        if setting.text != settings[0].text:
            raise setting.error(f"line {settings[0].line} names other attackers")
    return int(settings[0].text) if settings else 1


def read_board(text: str, rules: Rules, agent_side: Side | None = None) -> Board:
    """Read a drawing. If `agent_side` is given, an avatar marked `!` must be of that side."""
    rows, settings = split_drawing(text)
    pieces: list[_Piece] = []
    agent: Token | None = None
    for row, tokens in enumerate(rows):
        for token in (token for token in tokens if token.text):
            found, is_agent = _read_cell(token, cell_at(row, token.column - 1), rules)
            if is_agent and agent:
                raise token.error(f"line {agent.line} already marks an agent with !")
            agent, pieces = (token, found + pieces) if is_agent else (agent, pieces + found)
    board = Board(np.array([tuple(piece) for piece in pieces], PIECE), _attacking_team(settings))
    if agent and agent_side is not None and pieces[0].team != board.team(agent_side):
        marked = Side(1 - agent_side).name.lower()
        raise agent.error(f"! marks one of the {marked}; move it, or choose side={marked!r}")
    return board


def require_lane_push(board: Board) -> None:
    """Refuse a board on which the usual goals cannot be met."""
    for name, kinds, side in (
        ("a structure (T or B)", STRUCTURES, Side.DEFENDERS),
        ("an avatar (A, S, D, J or F)", AVATARS, Side.ATTACKERS),
    ):
        if not board.count(kinds, side):
            raise ValueError(
                f"the board needs {name} of team {board.team(side)}, the {side.name.lower()}; "
                f"a line 'attackers: {board.team(Side.DEFENDERS)}' would swap the sides"
            )


def _unit_token(unit: np.void, rules: Rules, is_agent: bool) -> str:
    kind, level, health = Kind(unit["kind"]), int(unit["level"]), int(unit["health"])
    return "".join(
        [
            f"{GLYPHS[kind]}{unit['team'] or ''}",
            "*" if unit["has_key"] else "",
            f"@{level}" if level > 1 else "",
            f"/{health}" if health != rules.health(kind, level) else "",
            "!" if is_agent else "",
        ]
    )


def write_board(game: Game, rules: Rules, agent: int | None) -> str:
    """Draw a game in the form that `read_board` reads; `agent` is the unit to mark."""
    tokens = {}
    for cell in np.flatnonzero(game["ground"]).tolist():
        kind, health = Kind(game["ground"][cell]), game["wall_health"][cell]
        tokens[cell] = GLYPHS[kind] + (f"/{health}" if health != rules.health(kind) else "")
    for index, unit in enumerate(game["units"][: game["unit_count"]]):
        if unit["health"] > 0:
            cell = int(unit["cell"])
            beneath = f"+{tokens[cell]}" if cell in tokens else ""
            tokens[cell] = _unit_token(unit, rules, index == agent) + beneath
    columns = [
        [tokens.get(cell_at(row, column), ".") for row in range(MAP_ROWS)]
        for column in range(MAP_COLUMNS)
    ]
    padded = [[token.ljust(max(map(len, column))) for token in column] for column in columns]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    heading = ["attackers: 2"] if game["attacking_team"] == 2 else []
    return "\n".join(heading + lines) + "\n"
