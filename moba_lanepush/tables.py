"""Markdown tables."""

import re
from collections.abc import Iterable, Sequence


def code(text: str) -> str:
    """Return a user's text as a code span, which stays text in a table's cell."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " * ("`" in text)
    return fence + pad + " ".join(text.split()).replace("|", r"\|") + pad + fence


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table whose columns after the first are aligned right."""
    head, *body = (f"| {' | '.join(row)} |" for row in (columns, *rows))
    return "\n".join([head, "|---|" + "--:|" * (len(columns) - 1), *body])
