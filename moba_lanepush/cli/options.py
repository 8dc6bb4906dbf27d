"""Options that several commands share, and how their text becomes values."""

import functools
import importlib.util
import inspect
import json
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from moba_lanepush.engine.vocabulary import BOT_NAMES
from moba_lanepush.ids import MATCHES, SUITE
from moba_lanepush.storage import read_text

Out = Annotated[Path, Option(metavar="FOLDER", help="A new folder; the same command resumes it.")]
Seed = Annotated[int, Option(min=0, help="Decides everything that is drawn at random.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads for torch.")]
Workers = Annotated[int | None, Option(min=1, help="By default, one for each core; on a GPU, two.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, such as HOST:6379.")
]
Greedy = Annotated[bool, Option("--greedy", help="An agent takes its likeliest action.")]
POLICY_HELP = (
    f"A bot ({', '.join(BOT_NAMES)}), a shipped agent (such as ppo-v1 or ppo-defender), "
    "a folder from `lanepush train`, or FILE.py:NAME for a function or model of yours."
)
_POOL_HELP = "In training, also self. Repeat it for a pool, with weights as in ppo=3."


def read_scenario(text: str | None) -> Any:
    """Return a scenario's name as it is, or what its JSON file holds."""
    if text is None or not text.lower().endswith(".json"):
        return text
    from moba_lanepush.tasks.mixes import as_mix

    content = read_text(Path(text))
    try:
        return as_mix(json.loads(content))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{text}: {error}") from error


def read_numbers(pairs: list[str] | None) -> dict[str, Any] | None:
    """Return NAME=VALUE options as a dict of numbers."""
    numbers = {}
    for pair in pairs or []:
        name, _, value = pair.partition("=")
        try:
            number = float(value)
        except ValueError:
            raise ValueError(f"expected NAME=NUMBER, not {pair!r}") from None
        numbers[name.strip().replace("-", "_")] = int(number) if number.is_integer() else number
    return numbers or None


def read_policy(text: str) -> Any:
    """Return a policy's name or folder as it is; for FILE.py:NAME, run the file to get it."""
    file, _, name = text.rpartition(":")
    if text.lower().endswith((".py", ".zip")):
        raise ValueError(
            f"{text} is no policy: write FILE.py:NAME, whose file defines a function or loads "
            "a model. Loading a model.zip runs its code, so that is left to you"
        )
    if not file.endswith(".py"):
        return text
    spec = importlib.util.spec_from_file_location(f"policies_in_{Path(file).stem}", file)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        raise ValueError(f"{file} defines no {name!r}")
    return getattr(module, name)


def _read_pool(entries: list[str] | None) -> list[tuple[Any, float]] | None:
    pool = []
    for entry in entries or []:
        policy, mark, weight = entry.rpartition("=")
        if not mark or Path(entry).exists():  # a folder's name may hold one
            policy, weight = entry, "1"
        try:
            number = float(weight)
        except ValueError:
            raise ValueError(f"expected POLICY or POLICY=WEIGHT, not {entry!r}") from None
        pool.append((read_policy(policy), number))
    return pool or None


def _task_option(description: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=description, rich_help_panel="The task", **settings)


def _read_task(
    scenario: Annotated[
        str | None,
        _task_option(
            f"{', '.join((*SUITE, *MATCHES))}, lane-easy, scatter, or a .json file of your own."
        ),
    ] = None,
    board: Annotated[
        list[Path] | None, _task_option("Play this drawn board; may be repeated.", metavar="FILE")
    ] = None,
    side: Annotated[
        str | None, _task_option("attackers or defenders; by default the scenario's.")
    ] = None,
    team: Annotated[
        bool | None,
        _task_option("Play every avatar of the side, or only the first.", "--team/--alone"),
    ] = None,
    opponent: Annotated[
        list[str] | None, _task_option(f"{POLICY_HELP} {_POOL_HELP}", metavar="POLICY")
    ] = None,
    teammate: Annotated[
        list[str] | None, _task_option("Likewise, for the rest of the side.", metavar="POLICY")
    ] = None,
    rule: Annotated[
        list[str] | None, _task_option("Change a rule; may be repeated.", metavar="NAME=VALUE")
    ] = None,
    reward: Annotated[
        str | None, _task_option("shaped, sparse, bold, or weights: win=1,kill=0.2.")
    ] = None,
    max_episode_steps: Annotated[int | None, _task_option("Cut games short at this tick.")] = None,
    num_maps: Annotated[int | None, _task_option("Repeat so many maps; 0 never does.")] = None,
    start_map: Annotated[int | None, _task_option("The number of the first of them.")] = None,
) -> dict[str, Any]:
    return {
        "scenario": read_scenario(scenario),
        "board": [read_text(path) for path in board] if board else None,
        "side": side,
        "team": team,
        "opponent": _read_pool(opponent),
        "teammate": _read_pool(teammate),
        "rules": read_numbers(rule),
        "reward": read_numbers(reward.split(",")) if reward and "=" in reward else reward,
        "max_episode_steps": max_episode_steps,
        "num_maps": num_maps,
        "start_map": start_map,
    }


def with_task_options(
    command: Callable[..., None], without: Collection[str] = ()
) -> Callable[..., None]:
    """Give a command the task's options, which reach it as the keywords in `settings`."""
    shared = {k: v for k, v in inspect.signature(_read_task).parameters.items() if k not in without}
    own = {k: v for k, v in inspect.signature(command).parameters.items() if k != "settings"}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        settings = _read_task(**{name: values.pop(name) for name in shared})
        command(**values, settings=settings)

    parameters = [*own.values(), *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
