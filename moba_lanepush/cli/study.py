"""`lanepush study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from moba_lanepush.cli import options

if TYPE_CHECKING:
    from moba_lanepush.study.jobs import Executor


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _executor(address: str | None, workers: int | None, device: str) -> "Executor":
    if address is not None:
        from moba_lanepush.study.cluster import Cluster

        return Cluster(address, device)
    from moba_lanepush.models.machine import choose_device
    from moba_lanepush.study.workers import Cores

    choose_device(device)
    return Cores(workers)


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
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, such as HOST:6379.")
    ] = None,
    device: options.Device = "auto",
) -> None:
    """Repeat the paper's Tables 2 to 4 and Figure 7, in one to two hours on 2 cores."""
    if ray is not None and workers is not None:
        raise ValueError("--workers goes without --ray, which uses the cluster's free cores")
    # Agents train fastest on a CPU, and a cluster's GPUs are taken only when asked for.
    device = "cpu" if device == "auto" and (agents or ray is not None) else device
    executor = _executor(ray, workers, device)

    from moba_lanepush.study.learning import compare_agents, every_observation
    from moba_lanepush.study.plan import Plan
    from moba_lanepush.study.runner import run_study

    for_paper = _given(paper=paper, updates=updates, frames=frames)
    if stray := for_paper if agents else _given(add=add, only=only, steps=steps):
        raise ValueError(f"--{next(iter(stray))} goes {'without' if agents else 'with'} --agents")
    if agents:
        names = [*(only or every_observation()), *(add or [])]
        report = compare_agents(
            out, names, executor, **_given(steps=steps, seeds=seeds), seed=seed, device=device
        )
    else:
        plan = Plan(**for_paper, **_given(seeds=seeds), seed=seed)
        report = run_study(out, plan, executor, device, workers)
    print(f"{report.read_text('utf-8')}\nSaved to {out}")
