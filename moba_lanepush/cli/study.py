"""`lanepush study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from moba_lanepush.checks import usable_cores
from moba_lanepush.cli import options
from moba_lanepush.ids import SUITE

if TYPE_CHECKING:
    from moba_lanepush.study.jobs import Executor

_WORKERS_A_GPU = 2  # each starts a CUDA context, of some hundred megabytes


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _executor(address: str | None, workers: int | None, device: str) -> "Executor":
    if address is not None:
        if workers is not None:
            raise ValueError("--workers goes without --ray, which uses the cluster's free cores")
        from moba_lanepush.study.cluster import Cluster

        return Cluster(address, device)
    from moba_lanepush.models.machine import choose_device
    from moba_lanepush.study.workers import Cores

    on_gpu = choose_device(device).type == "cuda"
    return Cores(min(usable_cores(), _WORKERS_A_GPU) if on_gpu and workers is None else workers)


def study(
    out: options.Out = Path("runs/study"),
    paper: Annotated[bool | None, Option("--paper", help="The paper's 100 epochs a run.")] = None,
    updates: Annotated[int | None, Option(help="Updates a run, instead of either budget.")] = None,
    frames: Annotated[int | None, Option(help="Training frames; by default 400,000.")] = None,
    agents: Annotated[
        bool, Option("--agents", help="Instead, compare PPO on each encoder and baseline.")
    ] = False,
    suite: Annotated[
        bool | None, Option("--suite", help="With --agents: in all ten situations.")
    ] = None,
    scenario: Annotated[
        list[str] | None, Option(help="With --agents: in these, not lane; may be repeated.")
    ] = None,
    add: Annotated[
        list[str] | None, Option(metavar="FOLDER", help="With --agents: your encoder too.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="With --agents: just these; may be repeated.")
    ] = None,
    steps: Annotated[
        int | None, Option(help="With --agents; by default 3,000,000, or 1,000,000 with --suite.")
    ] = None,
    seeds: Annotated[int | None, Option(help="By default 3, or 5 with --agents.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    ray: options.Ray = None,
    device: options.Device = "auto",
) -> None:
    """Repeat the paper's Tables 2 to 4 and Figure 7, in one to two hours on 2 cores."""
    # Agents train fastest on a CPU, and a cluster's GPUs are taken only when asked for.
    device = "cpu" if device == "auto" and (agents or ray is not None) else device
    executor = _executor(ray, workers, device)

    from moba_lanepush.study.learning import SUITE_STEPS, compare_agents
    from moba_lanepush.study.observations import every_observation, suite_observations
    from moba_lanepush.study.plan import Plan
    from moba_lanepush.study.runner import run_study

    for_paper = _given(paper=paper, updates=updates, frames=frames)
    for_agents = _given(suite=suite, scenario=scenario, add=add, only=only, steps=steps)
    if stray := for_paper if agents else for_agents:
        raise ValueError(f"--{next(iter(stray))} goes {'without' if agents else 'with'} --agents")
    if agents:
        names = [*(only or (suite_observations() if suite else every_observation())), *(add or [])]
        scenarios = [*(SUITE if suite else ()), *map(options.read_scenario, scenario or [])]
        steps = SUITE_STEPS if suite and steps is None else steps
        settings = _given(steps=steps, seeds=seeds, scenarios=scenarios or None)
        report = compare_agents(out, names, executor, **settings, seed=seed, device=device)
    else:
        plan = Plan(**for_paper, **_given(seeds=seeds), seed=seed)
        report = run_study(out, plan, executor, device, workers)
    print(f"{report.read_text('utf-8')}\nSaved to {out}")


def benchmark(
    out: options.Out = Path("runs/benchmark"),
    recipe: Annotated[
        str | None, Option(help="Train by this; by default as `lanepush train` does.")
    ] = None,
    steps: Annotated[int | None, Option(help="For each run; by default 1,000,000.")] = None,
    seeds: Annotated[int | None, Option(help="Runs in each situation; by default 3.")] = None,
    policy: Annotated[
        str | None,
        Option(
            help=f"Instead, score this. {options.POLICY_HELP} {{scenario}} stands for each name."
        ),
    ] = None,
    scenario: Annotated[
        list[str] | None, Option(help="Only in these, of the twelve; may be repeated.")
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
) -> None:
    """Train and score agents in every situation, and print a row for the scoreboard."""
    from moba_lanepush.study.scoreboard import SITUATIONS, score_policy, score_recipe

    training, names = _given(recipe=recipe, steps=steps, seeds=seeds), scenario or SITUATIONS
    if policy is None:
        print(score_recipe(out, _executor(ray, workers, "cpu"), names, **training))
    elif stray := training | _given(workers=workers, ray=ray):
        raise ValueError(f"--{next(iter(stray))} goes without --policy, which trains nothing")
    else:
        chosen = {name: options.read_policy(policy.replace("{scenario}", name)) for name in names}
        print(score_policy(policy, chosen))
