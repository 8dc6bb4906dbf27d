"""`lanepush train-encoder` and `lanepush transfer`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moba_lanepush.cli import options


def _read_shape(text: str) -> tuple[int, int, int]:
    if not (sides := re.fullmatch(r"(\d+)[x×](\d+)[x×](\d+)", text.lower())):
        raise ValueError(f"--embedding is ROWSxCOLUMNSxCHANNELS, such as 1x1x48, not {text!r}")
    return int(sides[1]), int(sides[2]), int(sides[3])


def _as_folder(path: Path) -> str:
    """A bare name could be taken for a shipped encoder's."""
    return f"./{path}" if str(path) == path.name else str(path)


def train_encoder(
    out: options.Out = Path("runs/encoder"),
    attention: Annotated[
        str, Option(help="plain, eca, fca, gated, deformable, cbam or triplet.")
    ] = "plain",
    objective: Annotated[
        str | None, Option(help="successor, faithful, mse, or control, the default with --data.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="FOLDER", help="A dataset; by default, the generator.")
    ] = None,
    scenario: Annotated[
        list[str] | None, Option(help="Restrict the generator to these; may be repeated.")
    ] = None,
    embedding: Annotated[str, Option(help="The embedding's shape.")] = "1x1x48",
    refinements: Annotated[int, Option(help="The decoder's steps.")] = 8,
    updates: Annotated[int | None, Option(help="By default 5,000.")] = None,
    batch_size: Annotated[int | None, Option(help="By default the objective's own.")] = None,
    learning_rate: Annotated[float | None, Option(help="By default the objective's own.")] = None,
    start_from: Annotated[
        str | None, Option(metavar="ENCODER", help="Begin with this one's weights.")
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Train a Conv_A²E encoder, export it, and measure it."""
    from moba_lanepush.data.measures import held_out_frames, measure_amounts, measure_encoder
    from moba_lanepush.models import training

    encoder = training.train_encoder(
        out,
        attention,
        objective,
        data=data,
        scenarios=[options.read_scenario(name) for name in scenario] if scenario else None,
        embedding=_read_shape(embedding),
        refinements=refinements,
        updates=training.DEFAULT_UPDATES if updates is None else updates,
        batch_size=batch_size,
        learning_rate=learning_rate,
        start_from=start_from,
        seed=seed,
        device=device,
        threads=threads,
    )
    for name, frames in held_out_frames(8_000, first_seed=0).items():
        print(f"{name}: {measure_encoder(encoder, frames)}; {measure_amounts(encoder, frames)}")
    print(f"Saved to {out}; use it as encoder={_as_folder(out)!r}")


def transfer(
    pairs: Annotated[
        str, Argument(help="An .npz of `observations` and `frames`, or pixels for PixelView's.")
    ],
    out: options.Out = Path("runs/transfer"),
    encoder: Annotated[
        str | None, Option(help="The shipped name or folder whose embedding space to share.")
    ] = None,
    loss: Annotated[str, Option(help="both, or decoder or distance alone.")] = "both",
    updates: Annotated[int | None, Option(help="By default 3,000.")] = None,
    batch_size: Annotated[int | None, Option(help="By default 125.")] = None,
    learning_rate: Annotated[float | None, Option(help="By default 0.003.")] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Train an encoder of another game's observations against a frozen decoder."""
    from moba_lanepush.data.measures import Fidelity
    from moba_lanepush.models.transfer import DEFAULT_UPDATES, transfer_encoder

    report = transfer_encoder(
        out,
        pairs,
        encoder,
        loss=loss,
        updates=DEFAULT_UPDATES if updates is None else updates,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        device=device,
        threads=threads,
    ).settings["held_out"]
    print(
        f"Held-out pairs: decoder's loss {report['decoder']:.4g}, distance {report['distance']:.4g}"
    )
    print(Fidelity(*(report[name] for name in Fidelity._fields)))
    print(f"Saved to {out}; use it as encoder={_as_folder(out)!r}")
