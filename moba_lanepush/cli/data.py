"""`lanepush dataset`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from moba_lanepush.cli import options


@options.with_task_options
def dataset(
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="A new folder (default runs/dataset), or Minari's root."),
    ] = None,
    frames: Annotated[int | None, Option(help="By default the paper's 1,600,000.")] = None,
    policy: Annotated[str | None, Option(help=f"Record play. {options.POLICY_HELP}")] = None,
    minari: Annotated[
        str | None, Option(metavar="ID", help="Write whole episodes as this Minari dataset.")
    ] = None,
    episodes: Annotated[int | None, Option(help="With --minari; by default 1,000.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Write frames of new scatter maps, or frames or episodes that a policy plays."""
    from moba_lanepush.data.demonstrations import write_demonstrations
    from moba_lanepush.data.writing import PAPER_FRAMES, write_dataset

    if (frames if minari else episodes) is not None:
        raise ValueError("--episodes goes with --minari, and --frames without it")
    if settings["side"] and not (policy or minari):
        raise ValueError("--side says whom --policy plays; new maps give every avatar's frame")
    player = options.read_policy(policy or "expert") if policy or minari else None
    if minari:
        count = 1_000 if episodes is None else episodes
        path = write_demonstrations(
            minari, player, count, **settings, seed=seed, root=out, progress=True
        )
        print(f"Wrote {count:,} episodes to {path}")
        return
    count, path = PAPER_FRAMES if frames is None else frames, out or Path("runs/dataset")
    write_dataset(path, count, **settings, seed=seed, policy=player, workers=workers, progress=True)
    print(f"Wrote {count:,} frames to {path}")
