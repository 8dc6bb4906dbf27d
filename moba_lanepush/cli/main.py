"""The command's entry point."""

import signal
import sys
from typing import Any

import typer

from moba_lanepush.cli import agents, data, demo, encoders, study, viewing

_UsageError: Any = typer.BadParameter.__base__  # which Typer does not export

app = typer.Typer(
    help="A lane-push MOBA environment with learned frame embeddings.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    data.dataset,
    encoders.train_encoder,
    encoders.transfer,
    agents.train,
    agents.recipe,
    agents.evaluate,
    agents.tournament,
    study.benchmark,
    study.study,
    viewing.watch,
    viewing.play,
):
    app.command()(command)


def main() -> None:
    """Run a command, and report a user's mistake in one line."""
    # A plain `kill` then saves and cleans up, as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status = app(sys.argv[1:] or ["--help"], standalone_mode=False)
    except _UsageError as error:
        status = _one_line(f"{error.format_message()} (see --help)")
    except (ValueError, OSError, ImportError) as error:
        status = _one_line(str(error))
    except MemoryError as error:
        status = _one_line(f"out of memory; ask for less. {error}")
    finally:
        signal.signal(signal.SIGTERM, before)
    sys.exit(status)


def _one_line(message: str) -> str:
    return f"error: {' '.join(message.strip().splitlines())}"
