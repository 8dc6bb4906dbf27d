"""The study's results as Markdown tables."""

import statistics
from collections.abc import Mapping
from typing import Any

from moba_lanepush.study.plan import Plan, Row, Run
from moba_lanepush.tables import markdown_table

_COLUMNS = (
    *("", "parameters", "training MSE", "test MSE", "relative error", "exact objects"),
    *("paper: training MSE", "paper: test MSE"),
)


def summarise(row: Row, results: Mapping[Run, Mapping[str, float]]) -> dict[str, Any]:
    """Return a row as JSON data: each measure is a list, with a value for each seed."""
    measures = {name: [results[run][name] for run in row.runs] for name in results[row.runs[0]]}
    paper = dict(zip(("training_mse", "test_mse"), row.paper, strict=True))
    return {
        "label": row.label,
        "runs": [run._asdict() for run in row.runs],
        **measures,
        "paper": paper,
    }


def spread(values: list[float], style: str) -> str:
    """Return the mean, and the standard deviation if there is one."""
    deviation = f" ± {statistics.stdev(values):{style}}" if len(values) > 1 else ""
    return f"{statistics.mean(values):{style}}{deviation}"


def _cells(row: Mapping[str, Any]) -> list[str]:
    return [
        row["label"],
        f"{row['parameters'][0]:,}",
        *(spread(row[name], ".6f") for name in ("training_mse", "test_mse")),
        *(spread(row[name], ".1%") for name in ("relative_error", "exact_objects")),
        *(f"{value:.6f}" for value in row["paper"].values()),
    ]


def table(title: str, columns: tuple[str, ...], rows: list[list[str]]) -> str:
    """Return a Markdown section."""
    return f"## {title}\n\n{markdown_table(columns, rows)}"


def markdown_report(
    plan: Plan, tables: Mapping[str, list[dict[str, Any]]], baselines: Mapping[str, float]
) -> str:
    """Return every table beside the paper's figures."""
    usual, worst = plan.run(), baselines["mean frame"]
    errors = [[name, f"{mse:.6f}", f"{mse / worst:.1%}"] for name, mse in baselines.items()]
    sections = [
        "# The paper's study",
        f"The usual run makes {usual.updates:,} updates of {usual.batch_size} frames, from "
        f"{plan.frames:,} frames. ± is the standard deviation over seeds. The paper's data differ "
        "from ours, so compare rankings, not absolute errors.",
        *(table(title, _COLUMNS, list(map(_cells, rows))) for title, rows in tables.items()),
        table("Baselines", ("", "test MSE", "relative error"), errors),
        "![Table 4](table4.png)\n\n![Figure 7](figure7.png)",
    ]
    return "\n\n".join(sections) + "\n"
