"""`lanepush watch` and `lanepush play`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.game.vocabulary import RENDER_FPS, TICK_LIMIT, Outcome

if TYPE_CHECKING:
    from moba_lanepush.encoder import Encoder
    from moba_lanepush.envs.single import LanePushEnv
    from moba_lanepush.game.batch import GameBatch
    from moba_lanepush.render.pictures import Picture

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
    batch: "GameBatch", policy: Any, seeds: range, encoder: "Encoder | None" = None
) -> Iterator["Picture"]:
    """Yield a picture of every tick of each seed's game, and linger on its ending."""
    from moba_lanepush.data.episodes import play_episodes
    from moba_lanepush.render.embedding_panel import with_embedding
    from moba_lanepush.render.pictures import followed_seat, render_game

    def picture() -> "Picture":
        game = render_game(batch, 0)
        if encoder is None:
            return game
        embedding = encoder.encode(batch.observe().frames[0, followed_seat(batch, 0)])
        decoded = encoder.decode(embedding, snap=True)
        return with_embedding(game, embedding, encoder.feature_names, decoded, batch.rules)

    for seed in seeds:
        batch.seed([seed])
        batch.start()
        yield picture()
        for _ in play_episodes(policy, batch, [seed]):
            yield picture()
        yield from [picture()] * RENDER_FPS


def watch(
    policy: Annotated[str, Argument(help=options.POLICY_HELP)] = "expert",
    scenario: options.ScenarioName = None,
    side: options.SideName = None,
    team: options.Team = None,
    board: options.BoardFile = None,
    rule: options.RuleChanges = None,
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
    seed: options.Seed = 0,
) -> None:
    """Watch a bot or an agent play, in a window or as a video."""
    from moba_lanepush.encoder import load_encoder
    from moba_lanepush.game.teams import side_batch
    from moba_lanepush.render.video import write_video
    from moba_lanepush.render.window import ESCAPE, Window, require_screen

    player = options.read_policy(policy, greedy, seed)
    game = options.read_game(player, scenario, side, rule, team=team)
    batch = side_batch(1, **game, board=options.read_board(board))
    shown = (
        load_encoder(encoder or getattr(player, "encoder", None)) if embedding or encoder else None
    )
    pictures = pictures_of_play(batch, player, range(seed, seed + episodes), shown)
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


def play(
    scenario: options.ScenarioName = None,
    side: options.SideName = None,
    board: options.BoardFile = None,
    rule: options.RuleChanges = None,
    seed: Annotated[int | None, Option(min=0, help="By default, a new game every time.")] = None,
) -> None:
    """Play with the keyboard. Each key is one tick, so take your time."""
    from moba_lanepush.envs.single import LanePushEnv
    from moba_lanepush.game.vocabulary import Action
    from moba_lanepush.render.pictures import render_game, with_caption
    from moba_lanepush.render.window import ESCAPE, Window, repeat_held_keys, require_screen

    env = LanePushEnv(
        **options.read_game(None, scenario, side, rule), board=options.read_board(board)
    )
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
                    ending = _ending(env, env.step(actions[key])[-1])
            if picture is None or window.pressed:
                picture = with_caption(render_game(env.batch, 0), ending or _KEYS_HELP)
            window.show(picture, fps=30)


def _ending(env: "LanePushEnv", info: dict[str, Any]) -> str:
    if info["outcome"] != Outcome.UNDECIDED:
        verdict = "You win!" if info["is_success"] else "You lose."
    elif env.batch.games["tick"][0] >= TICK_LIMIT:
        verdict = "Time is up: nobody wins."
    else:
        return ""
    print(verdict, flush=True)
    return f"{verdict}    R: new game    Esc: quit"
