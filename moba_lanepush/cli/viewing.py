"""`lanepush watch` and `lanepush play`."""

import collections
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.engine.vocabulary import RENDER_FPS, Action, Outcome
from moba_lanepush.ids import MATCHES
from moba_lanepush.storage import BUILT_IN

if TYPE_CHECKING:
    from moba_lanepush.encoder import Encoder
    from moba_lanepush.policies.interface import Policy
    from moba_lanepush.render.pictures import Picture
    from moba_lanepush.tasks.task import Task

_ThemeName = Annotated[str, Option(help="dark, or light for print.")]
_KEYS_HELP = (
    "Arrows or WASD: move    F: attack unit    T: attack structure    E: use    Space: wait    "
    "R: new game    Esc: quit"
)
_ACTION_KEYS = {
    "WAIT": ("space",),
    "UP": ("up", "w"),
    "DOWN": ("down", "s"),
    "LEFT": ("left", "a"),
    "RIGHT": ("right", "d"),
    "ATTACK_UNIT": ("f",),
    "ATTACK_STRUCTURE": ("t",),
    "USE": ("e",),
}


def pictures_of_play(
    policy: "Policy",
    task: "Task",
    seeds: range,
    encoder: "Encoder | None" = None,
    theme: str = "dark",
) -> Iterator["Picture"]:
    """Yield a picture of every tick of each seed's game; say how it ended, and linger on that."""
    from moba_lanepush.data.episodes import episodes_of, play_ticks
    from moba_lanepush.envs.arena import Arena
    from moba_lanepush.render.embedding_panel import with_embedding
    from moba_lanepush.render.game import followed_seat, render_game
    from moba_lanepush.render.theme import theme_named

    arena, colours = Arena(task), theme_named(theme)

    def picture(frames: Any) -> "Picture":
        game = render_game(arena.batch, 0, task.rules, colours)
        if encoder is None:
            return game
        embedding = encoder.encode(frames[followed_seat(arena.batch, 0)])
        decoded = encoder.decode(embedding, snap=True)
        return with_embedding(game, embedding, encoder.feature_names, decoded, task.rules, colours)

    for seed in seeds:
        ticks = []
        for tick in play_ticks(policy, arena, [seed]):
            ticks.append(tick)
            yield picture(tick.frames)
        _, won, outcome, length, *_ = episodes_of(arena, [seed], ticks)[0]
        verdict = ", ".join(dict.fromkeys(["won" if won else "not won", outcome]))
        print(f"Seed {seed}: {verdict}, {length} ticks", flush=True)
        yield from [picture(ticks[-1].frames)] * RENDER_FPS


def _watched(policy: Any, encoder: str | None, greedy: bool) -> "Policy":
    """An encoder of the agent's space is played from, as in `evaluate`; any other is only shown."""
    from moba_lanepush.encoder import load_saved_encoder
    from moba_lanepush.policies.agent import AgentPolicy
    from moba_lanepush.policies.loading import as_policy, is_sb3_model

    player = as_policy(policy, encoder=encoder if is_sb3_model(policy) else None, greedy=greedy)
    if encoder is not None and isinstance(player, AgentPolicy) and isinstance(policy, str):
        own = getattr(player.agent.encoder, "embedding_space", None)
        if load_saved_encoder(encoder).embedding_space == own:
            return as_policy(policy, encoder=encoder, greedy=greedy)
    return player


@options.with_task_options
def watch(
    policy: Annotated[str, Argument(help=options.POLICY_HELP)] = "expert",
    episodes: Annotated[int, Option(min=1)] = 3,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .gif, .mp4 or .png instead; a folder gets games.gif."),
    ] = None,
    tick: Annotated[
        int | None, Option(min=0, help="The tick that a .png shows; by default 0.")
    ] = None,
    theme: _ThemeName = "dark",
    embedding: Annotated[
        bool, Option("--embedding", help="Show the frame's embedding and its decoding.")
    ] = False,
    encoder: Annotated[
        str | None, Option(help="The encoder to show; by default the agent's, or the default.")
    ] = None,
    greedy: options.Greedy = False,
    fps: Annotated[float, Option(min=0.1, max=50, help="Ticks a second.")] = RENDER_FPS,
    seed: Annotated[int, Option(min=0, help="The first game's, as in episodes.csv.")] = 0,
    *,
    settings: dict[str, Any],
) -> None:
    """Watch a policy play, in a window or as a video."""
    from moba_lanepush.encoder import load_encoder
    from moba_lanepush.envs.arena import Arena
    from moba_lanepush.policies.agent import AgentPolicy
    from moba_lanepush.policies.loading import task_for
    from moba_lanepush.render.video import write_video
    from moba_lanepush.render.window import ESCAPE, Window, require_screen

    player = _watched(options.read_policy(policy), encoder, greedy)
    task = Arena(task_for(player, **settings)).task  # which refuses a bad board at once
    own = player.agent.encoder if isinstance(player, AgentPolicy) else None
    shown = load_encoder(encoder or own) if embedding or encoder else None
    is_still = out is not None and out.suffix.lower() == ".png"
    if tick is not None and not is_still:
        raise ValueError("--tick goes with a still, such as --out game.png")
    seeds = range(seed, seed + (1 if is_still else episodes))
    pictures = pictures_of_play(player, task, seeds, shown, theme)
    if is_still:  # a game that has ended by then shows its ending
        pictures = iter(collections.deque(itertools.islice(pictures, (tick or 0) + 1), 1))
    if out is not None:
        path = out if out.suffix else out / "games.gif"
        write_video(path, pictures, fps)
        print(f"Wrote {path}")
        return
    require_screen("write a video instead, with --out games.gif")
    with Window() as window:
        for picture in pictures:
            window.show(picture, fps)
            if not window.is_open or ESCAPE in window.pressed:
                break


@options.with_task_options
def play(
    seed: Annotated[int | None, Option(min=0, help="By default, a new game every time.")] = None,
    theme: _ThemeName = "dark",
    *,
    settings: dict[str, Any],
) -> None:
    """Play with the keyboard. Each key is one tick, so take your time.

    In a match you meet the champion; --opponent ppo-match-easy or ppo-match-medium is gentler.
    """
    from moba_lanepush.envs.single import LanePushEnv
    from moba_lanepush.render.game import with_caption
    from moba_lanepush.render.theme import theme_named
    from moba_lanepush.render.window import ESCAPE, Window, repeat_held_keys, require_screen
    from moba_lanepush.tasks.task import USUAL

    if settings["opponent"] is None and settings["scenario"] in MATCHES:
        settings["opponent"] = f"{BUILT_IN}ppo-{settings['scenario']}"
    env = LanePushEnv(task=USUAL.changed(**settings), render_mode="rgb_array", theme=theme)
    require_screen("`lanepush watch --out games.gif` needs none")
    repeat_held_keys()
    actions = {key: Action[name] for name, keys in _ACTION_KEYS.items() for key in keys}

    def step(action: int) -> tuple[Any, str]:
        frame, _, terminated, truncated, info = env.step(action)
        return frame, _ending(terminated, truncated, info)

    frame, ending, picture = env.reset(seed=seed)[0], "", None
    with Window() as window:
        while window.is_open and ESCAPE not in window.pressed:
            for key in window.pressed:
                if key == "r":
                    frame, ending = env.reset()[0], ""
                elif key in actions and not ending:
                    frame, ending = step(env.arena.as_seen(0, actions[key]))
            if is_dead := not ending and not frame.any():  # the wait to respawn needs no keys
                frame, ending = step(Action.WAIT)
            if picture is None or window.pressed or is_dead:
                picture = with_caption(env.render(), ending or _KEYS_HELP, theme_named(theme))
            window.show(picture, RENDER_FPS if is_dead else 30)


def _ending(terminated: bool, truncated: bool, info: dict[str, Any]) -> str:
    if info["outcome"] == Outcome.DRAWN:
        verdict = "A draw."
    elif terminated:
        verdict = "You win!" if info["is_success"] else "You lose."
    elif truncated:
        verdict = "Time is up: nobody wins."
    else:
        return ""
    print(verdict, flush=True)
    return f"{verdict}    R: new game    Esc: quit"
