"""`lanepush study`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from moba_lanepush.cli import options


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def study(
    out: options.Out = Path("runs/study"),
    paper: Annotated[bool | None, Option("--paper", help="The paper's 100 epochs a run.")] = None,
    updates: Annotated[int | None, Option(help="Updates a run, instead of either budget.")] = None,
    frames: Annotated[int | None, Option(help="Training frames; by default 400,000.")] = None,
    agents: Annotated[
        bool, Option("--agents", help="Instead, compare PPO on each encoder and baseline.")
    ] = False,
    add: Annotated[
        list[str] | None, Option(metavar="FOLDER", help="With --agents: your encoder too.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="With --agents: just these; may be repeated.")
    ] = None,
    steps: Annotated[int | None, Option(help="With --agents; by default 3,000,000.")] = None,
    seeds: Annotated[int | None, Option(help="By default 3, or 5 with --agents.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    device: options.Device = "auto",
) -> None:
    """Repeat the paper's Tables 2 to 4 and Figure 7, in one to two hours on 2 cores."""
    from moba_lanepush.study.learning import compare_agents, every_observation
    from moba_lanepush.study.plan import Plan
    from moba_lanepush.study.runner import run_study

    for_paper = _given(paper=paper, updates=updates, frames=frames)
    if stray := for_paper if agents else _given(add=add, only=only, steps=steps):
        raise ValueError(f"--{next(iter(stray))} goes {'without' if agents else 'with'} --agents")
    if agents:
        names = [*(only or every_observation()), *(add or [])]
        report = compare_agents(
            out, names, **_given(steps=steps, seeds=seeds), seed=seed, workers=workers
        )
    else:
        report = run_study(
            out, Plan(**for_paper, **_given(seeds=seeds), seed=seed), workers, device
        )
    print(f"{report.read_text('utf-8')}\nSaved to {out}")
