"""The agents' comparison: how fast PPO learns some situations from each kind of observation."""

import functools
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from moba_lanepush.agents import evaluate, train_agent
from moba_lanepush.agents.curves import Point, read_curve
from moba_lanepush.agents.training import DEFAULT_STEPS
from moba_lanepush.checks import whole_number
from moba_lanepush.encoder import SETTINGS, SavedEncoder, load_saved_encoder, shipped_encoders
from moba_lanepush.ids import SUITE
from moba_lanepush.storage import PathLike, built_in_name, checksum, job_folder, write_record
from moba_lanepush.study.board import Entry, Result
from moba_lanepush.study.board_report import write_report
from moba_lanepush.study.jobs import Executor, Job, finished_results, results_of
from moba_lanepush.study.observations import BASELINES, every_observation, observation
from moba_lanepush.tasks.mixes import ScenarioLike, as_mix, describe_scenario

SUITE_STEPS = 1_000_000
_ADDED, _USUAL = "encoders", "lane"


def _added(folders: Iterable[str]) -> dict[str, SavedEncoder]:
    """Open users' encoders. Each gets a label that tells its weights."""
    added = {}
    for name in folders:
        encoder = load_saved_encoder(name)
        words = "".join(each if each.isalnum() else "-" for each in Path(name).resolve().name)
        added[f"{words}-{encoder.digest[:6]}"] = encoder
    return dict(sorted(added.items()))


def situation_name(scenario: ScenarioLike) -> str:
    """Return a built-in scenario's name, or for any other a name that tells its content."""
    described = json.dumps(describe_scenario(as_mix(scenario))).encode()
    return scenario if isinstance(scenario, str) else f"scenario-{checksum(described)[:6]}"


def _train(
    label: str, scenario: ScenarioLike, steps: int, seed: int, device: str, folder: Path, out: Path
) -> dict[str, Any]:
    held = folder / _ADDED / label
    network, encoder = ("mlp", held) if held.is_dir() else observation(label)
    options: dict[str, Any] = {"network": network, "steps": steps, "seed": seed, "device": device}
    agent = train_agent(out, scenario, encoder=encoder, progress=False, **options)
    return {"seed": seed, "final_win_rate": evaluate(agent).win_rate, "curve": read_curve(out)}


def _finished_runs(folder: Path) -> dict[str, dict[str, list[Result]]]:
    """Return every finished run in the folder, those of earlier calls too."""
    runs: dict[str, dict[str, list[Result]]] = {label: {} for label in every_observation()}
    for name, result in sorted(finished_results(folder).items(), key=lambda run: run[1]["seed"]):
        label, _, situation = name.rpartition("-seed")[0].partition("@")
        run = Result(result["seed"], result["final_win_rate"], [Point(*p) for p in result["curve"]])
        runs.setdefault(label, {}).setdefault(situation or _USUAL, []).append(run)
    return {label: situations for label, situations in runs.items() if situations}


def _write_results(folder: Path, steps: int) -> Path:
    runs = _finished_runs(folder)
    found = {name for situations in runs.values() for name in situations}
    situations = [*(name for name in SUITE if name in found), *sorted(found - set(SUITE))]
    listed = {
        label: [{"situation": name, **run._asdict()} for name in each for run in each[name]]
        for label, each in runs.items()
    }
    write_record(folder / "results.json", "agents study", {"steps": steps, "runs": listed})
    return write_report(folder, {label: Entry(runs[label]) for label in runs}, situations, steps)


def compare_agents(
    out: PathLike,
    names: Sequence[str],
    executor: Executor,
    steps: int = DEFAULT_STEPS,
    seeds: int = 5,
    seed: int = 0,
    device: str = "cpu",
    scenarios: Sequence[ScenarioLike] = (_USUAL,),
) -> Path:
    """Train on each encoder or baseline named, in each scenario; return the report's path.

    Finished runs in `out` are kept, so a later call may add names, scenarios or seeds.
    """
    built_in = {*BASELINES, *shipped_encoders()}
    meant = {name: built_in_name(name, built_in, SETTINGS) for name in names}
    labels = list(dict.fromkeys(filter(None, meant.values())))
    added = _added(name for name, label in meant.items() if label is None)
    numbers = range(seed, seed + whole_number("seeds", seeds, 1, 100))
    situations = {situation_name(scenario): scenario for scenario in scenarios}
    jobs = [
        Job(
            (label if situation == _USUAL else f"{label}@{situation}") + f"-seed{number}",
            functools.partial(_train, label, situations[situation], steps, number, device),
            (f"{_ADDED}/{label}",) if label in added else (),
        )
        for number, situation, label in itertools.product(numbers, situations, [*labels, *added])
    ]
    with job_folder(out, "agents study", {"steps": whole_number("steps", steps, 1)}) as folder:
        for label, encoder in added.items():
            encoder.write(folder / _ADDED / label)
        results_of(folder, jobs, executor)
        return _write_results(folder, steps)
