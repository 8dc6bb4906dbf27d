"""`lanepush watch` and `lanepush play`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.engine.vocabulary import RENDER_FPS, Action

if TYPE_CHECKING:
    from moba_lanepush.encoder import Encoder
    from moba_lanepush.policies.interface import Policy
    from moba_lanepush.render.pictures import Picture
    from moba_lanepush.tasks.task import Task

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
    policy: "Policy", task: "Task", seeds: range, encoder: "Encoder | None" = None
) -> Iterator["Picture"]:
    """Yield a picture of every tick of each seed's game; say how it ended, and linger on that."""
    from moba_lanepush.data.episodes import episodes_of, play_ticks
    from moba_lanepush.envs.arena import Arena
    from moba_lanepush.render.embedding_panel import with_embedding
    from moba_lanepush.render.pictures import followed_seat, render_game

    arena = Arena(task)

    def picture(frames: Any) -> "Picture":
        game = render_game(arena.batch, 0, task.rules)
        if encoder is None:
            return game
        embedding = encoder.encode(frames[followed_seat(arena.batch, 0)])
        decoded = encoder.decode(embedding, snap=True)
        return with_embedding(game, embedding, encoder.feature_names, decoded, task.rules)

    for seed in seeds:
        ticks = []
        for tick in play_ticks(policy, arena, [seed]):
            ticks.append(tick)
            yield picture(tick.frames)
        _, won, outcome, length, _ = episodes_of(arena, [seed], ticks)[0]
        print(f"Seed {seed}: {'won' if won else 'not won'}, {outcome}, {length} ticks", flush=True)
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
        Option(metavar="FILE", help="Write a .gif or .mp4 instead; a folder gets games.gif."),
    ] = None,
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
    pictures = pictures_of_play(player, task, range(seed, seed + episodes), shown)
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
    *,
    settings: dict[str, Any],
) -> None:
    """Play with the keyboard. Each key is one tick, so take your time."""
    from moba_lanepush.envs.single import LanePushEnv
    from moba_lanepush.render.pictures import with_caption
    from moba_lanepush.render.window import ESCAPE, Window, repeat_held_keys, require_screen
    from moba_lanepush.tasks.task import USUAL

    env = LanePushEnv(task=USUAL.changed(**settings), render_mode="rgb_array")
    require_screen("`lanepush watch --out games.gif` needs none")
    repeat_held_keys()
    actions = {key: Action[name] for name, keys in _ACTION_KEYS.items() for key in keys}
    env.reset(seed=seed)
    ending, picture = "", None
    with Window() as window:
        while window.is_open and ESCAPE not in window.pressed:
            for key in window.pressed:
                if key == "r":
                    env.reset()
                    ending = ""
                elif key in actions and not ending:
                    ending = _ending(*env.step(actions[key])[2:])
            if picture is None or window.pressed:
                picture = with_caption(env.render(), ending or _KEYS_HELP)
            window.show(picture, fps=30)


def _ending(terminated: bool, truncated: bool, info: dict[str, Any]) -> str:
    if terminated:
        verdict = "You win!" if info["is_success"] else "You lose."
    elif truncated:
        verdict = "Time is up: nobody wins."
    else:
        return ""
    print(verdict, flush=True)
    return f"{verdict}    R: new game    Esc: quit"
