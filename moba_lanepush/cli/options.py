"""Options that several commands share, and how their text becomes values."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from moba_lanepush.game.vocabulary import BOT_NAMES

_LARGEST_FILE = 1_000_000

Out = Annotated[Path, Option(metavar="FOLDER", help="A new folder; the same command resumes it.")]
Seed = Annotated[int, Option(min=0, help="Decides everything that is drawn at random.")]
ScenarioName = Annotated[
    str | None,
    Option(help="lane, lane-easy, lane-hard, scatter, or a .json file of a scenario or a mix."),
]
SideName = Annotated[str | None, Option(help="attackers (the default) or defenders.")]
RuleChanges = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Change a rule; may be repeated.")
]
BoardFile = Annotated[Path | None, Option(metavar="FILE", help="Play this drawn board.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads for torch.")]
Workers = Annotated[int | None, Option(min=1, help="By default, one for each core.")]
Greedy = Annotated[bool, Option("--greedy", help="An agent takes its likeliest action.")]
Team = Annotated[
    bool | None, Option("--team/--alone", help="Play every avatar of the side, or only the first.")
]
POLICY_HELP = (
    f"A bot ({', '.join(BOT_NAMES)}), a shipped agent (ppo, ppo-hard, ppo-defender, ppo-team), "
    "or a folder from `lanepush train`."
)


def read_text(path: Path) -> str:
    """Return a user's text file."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"{path} is too large: the limit is {_LARGEST_FILE:,} bytes")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8 text or CSV") from None


def read_board(path: Path | None) -> str | None:
    """Return the drawing of a `--board` option."""
    return None if path is None else read_text(path)


def read_scenario(text: str | None) -> Any:
    """Return a scenario's name as it is, or what its JSON file holds."""
    if text is None or not text.lower().endswith(".json"):
        return text
    from moba_lanepush.game.layout import as_mix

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


def read_policy(name: str, greedy: bool = False, seed: int = 0) -> Any:
    """Return a bot's name or a loaded agent; bots need no torch."""
    if name in BOT_NAMES:
        return name
    from moba_lanepush.agents.evaluation import as_policy

    return as_policy(name, greedy=greedy, seed=seed)


def read_game(
    policy: Any, scenario: str | None, side: str | None, rule: list[str] | None, **more: Any
) -> Any:
    """Return the settings of the game to play: those given, else an agent's own."""
    from moba_lanepush.data.episodes import game_for

    return game_for(
        policy, scenario=read_scenario(scenario), side=side, rules=read_numbers(rule), **more
    )
