"""Splitting a drawing into cells, however an editor or a spreadsheet saved it."""

import re
from typing import NamedTuple

from moba_lanepush.engine.vocabulary import GLYPHS, MAP_COLUMNS, MAP_ROWS

MAX_CHARACTERS = 100_000
_SETTING = re.compile(r"[\s,;]*attackers\s*[:=,;\t][\s,;]*(.*?)[\s,;]*", re.IGNORECASE)
_SEPARATOR_HINT = re.compile(r"sep=.[,;\t]*", re.IGNORECASE)  # which Excel reads, and some write
_CELL = re.compile(rf"\.|({'|'.join(map(re.escape, GLYPHS))})([0-9*@/!+]\S*)?", re.IGNORECASE)


class Token(NamedTuple):
    """A cell's text, empty for an empty cell, and where it stands, counted from 1."""

    text: str
    line: int
    column: int

    def error(self, cause: str) -> ValueError:
        """Return an error that points at this cell."""
        return ValueError(f"board line {self.line}, column {self.column}: {cause}")


def _split(line: str, tabs_delimit: bool) -> list[str]:
    """Spaces only separate cells; a delimiter with nothing before it marks an empty one."""
    fields = re.split("[,;\t]" if tabs_delimit else "[,;]", line)
    return [cell for field in fields for cell in field.split() or [""]]


def _used_width(row: list[Token]) -> int:
    return max((token.column for token in row if token.text), default=0)


def _check_shape(rows: list[list[Token]]) -> None:
    widest = max(rows, key=_used_width)
    width = _used_width(widest)
    if width > MAP_COLUMNS:
        raise widest[MAP_COLUMNS].error(f"the map has only {MAP_COLUMNS} columns")
    if len(rows) > MAP_ROWS:
        raise rows[MAP_ROWS][0].error(f"the map has only {MAP_ROWS} rows")
    if short := [row for row in rows if len(row) < width]:
        # Blame the rows in the minority, which are the likelier mistake.
        sizes = [(short[0][0].line, len(short[0])), (widest[0].line, width)]
        (line, size), (other, other_size) = sizes if 2 * len(short) <= len(rows) else sizes[::-1]
        raise Token("", line, len(short[0]) + 1).error(
            f"the drawing is ragged: this row has {size} cells and line {other} has "
            f"{other_size}; write . for an empty cell"
        )


def _check_comment(number: int, line: str, comment: str, width: int) -> None:
    """Refuse a comment that reads as cells of the drawing, with `#` for walls."""
    before, cells = (re.findall(r"[^\s,;]+", part) for part in (line, f"#{comment}"))
    cells = list(cells[0]) if cells == ["#" * width] else cells  # a row of walls, or else a rule
    if not all(cell == "#" or _CELL.fullmatch(cell) for cell in cells):
        return
    if before or len(cells) not in (1, width + 1):  # those are a blank line, or a row turned off
        cause = "# starts a comment, which would hide these cells; write W for a wall"
        raise Token("#", number, len(before) + 1).error(cause)


def _check_title(row: list[Token]) -> None:
    words = [token.text for token in row if token.text]
    if 2 * sum(word.isalpha() and not _CELL.fullmatch(word) for word in words) > len(words):
        raise row[0].error(f"{' '.join(words)!r} is no row of cells; if it is a title, put # first")


def split_drawing(text: str) -> tuple[list[list[Token]], list[Token]]:
    """Return the rows of cells, and the value of each `attackers:` line."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a board has at most {MAX_CHARACTERS:,} characters, not {len(text):,}")
    lines: dict[int, str] = {}
    settings, comments = [], dict[int, str]()
    for number, raw in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        line, marked, comment = raw.replace('"', "").partition("#")
        if setting := _SETTING.fullmatch(line):
            settings.append(Token(setting[1], number, 1))
        elif not _SEPARATOR_HINT.fullmatch(line):
            lines[number] = line
            comments |= {number: comment} if marked else {}
    # Tabs are a spreadsheet's delimiters unless something else separates cells too.
    tabs_delimit = not any(re.search(r"[,;]|\S +\S", line) for line in lines.values())
    rows = [
        [Token(cell, number, column) for column, cell in enumerate(_split(line, tabs_delimit), 1)]
        for number, line in lines.items()
    ]
    width = max(map(_used_width, rows), default=0)
    for number, comment in comments.items():
        _check_comment(number, lines[number], comment, width)
    if len(drawn := [row for row in rows if _used_width(row)]) > 1:
        _check_title(drawn[0])
    for row in rows:
        if not _used_width(row) and len(row) > 1 and row[0].line in comments:
            row += row[-1:] * (width - len(row))  # the comment took the delimiters after it
    # A line of nothing is a row only if it has a delimiter for every cell.
    rows = [row for row in rows if _used_width(row) or len(row) >= max(width, 2)]
    while rows and not _used_width(rows[-1]):
        rows.pop()
    if not rows:
        raise ValueError("the board has no cells; draw at least a structure and an avatar: A1 T2")
    _check_shape(rows)
    return rows, settings
