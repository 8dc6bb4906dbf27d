"""The command's entry point."""

import sys

import typer

from moba_lanepush.cli import agents, data, demo, encoders, study, viewing

app = typer.Typer(
    help="A lane-push MOBA environment with learned frame embeddings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    data.dataset,
    encoders.train_encoder,
    encoders.transfer,
    agents.train,
    agents.evaluate,
    study.study,
    viewing.watch,
    viewing.play,
):
    app.command()(command)


def main() -> None:
    """Run a command, and report a user's mistake in one line."""
    try:
        app()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")
