import itertools

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from helpers import drawn

from moba_lanepush import SUITE, load_encoder, render_frame
from moba_lanepush.envs.single import LanePushEnv
from moba_lanepush.render import atlas
from moba_lanepush.render.game import render_game
from moba_lanepush.render.video import write_video
from moba_lanepush.wrappers import PixelView, VectorPixelView


def test_kinds_teams_health_levels_and_keys_look_different_without_colour():
    tokens = [
        "W",
        "Wb",
        "Bu",
        "M",
        "Ad",
        "K",
        "C",
        "C1",
        "C2",
        "A1",
        "A2",
        "S1",
        "D1",
        "J1",
        "F1",
        "T2",
        "B2",
        "F1/300",
        "F1@9",
        "F1*",
    ]
    tiles = [render_frame(drawn(f"A1 {token} T2").reset()[0])[120:160, 200:240] for token in tokens]
    greys = [tile.mean(-1) for tile in tiles]
    for (one, a), (other, b) in itertools.combinations(zip(tokens, greys, strict=True), 2):
        assert (np.abs(a - b) > 40).sum() >= 8, (one, other)


def test_a_games_picture_holds_the_frame_and_shows_hits():
    env = drawn("A1 . . D2 T2")
    frame = env.step(5)[0]
    picture = render_game(env.arena.batch, 0, env.rules)
    np.testing.assert_array_equal(picture[44:316, 636:988], render_frame(frame)[4:-4, 4:-4])
    at_rest = drawn(env.render())
    assert (picture != render_game(at_rest.arena.batch, 0, env.rules))[50:70, 60:130].any()


def test_decoded_frames_render_and_wrong_ones_do_not(frames):
    encoder = load_encoder()
    for snap in (False, True):
        picture = render_frame(encoder.decode(encoder.encode(frames[0]), snap=snap))
        assert (picture.shape, picture.dtype) == ((280, 360, 3), np.uint8)
    with pytest.raises(ValueError, match=r"\(7, 9, 5\).*\(N, 5, 7, 9\)"):
        render_frame(np.moveaxis(frames[0], -1, 0))
    with pytest.raises(ValueError, match="one frame"):
        render_frame(frames)


def test_pixel_view_observes_pictures():
    env = PixelView(gym.make("LanePush-v0"))
    frame = gym.make("LanePush-v0").reset(seed=0)[0]
    np.testing.assert_array_equal(env.reset(seed=0)[0], render_frame(frame, 16))
    assert env.step(0)[0] in env.observation_space


@pytest.mark.parametrize("size", [4, 16, 25])
def test_the_atlas_draws_what_the_renderer_does_even_after_it_forgets(size, frames, monkeypatch):
    monkeypatch.setattr(atlas, "_MOST_BYTES", 50_000)
    tiles = atlas.TileAtlas(size)
    for part in np.split(frames, 3):
        expected = [render_frame(frame, size) for frame in part]
        np.testing.assert_array_equal(tiles.draw(part), expected)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_pixel_view_equals_single_ones(mode):
    ours = VectorPixelView(gym.make_vec("LanePush-v0", 3, autoreset_mode=mode), 8)
    makers = [lambda: PixelView(gym.make("LanePush-v0"), 8)] * 3
    theirs = gym.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    np.testing.assert_array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    assert ours.observation_space == theirs.observation_space
    endings = 0
    while endings < 3:
        actions = ours.unwrapped.bot_action("expert")
        (seen, _, ended, _, infos), (expected, *_, others) = (
            ours.step(actions),
            theirs.step(actions),
        )
        np.testing.assert_array_equal(seen, expected)
        np.testing.assert_equal(list(infos.get("final_obs", [])), list(others.get("final_obs", [])))
        endings += ended.sum()


def test_windows_are_independent_and_close_cleanly():
    one, other = LanePushEnv(render_mode="human"), LanePushEnv(render_mode="human")
    one.close()
    one.reset(), other.reset()
    one.close(), one.close()
    other.step(0)
    window = other._viewer.window
    assert pygame.surfarray.array3d(window.native.get_surface()).any()
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window.native))
    other.step(0), other.step(0)
    assert window.native is None
    other.close()


def test_a_window_names_classic_pygame_as_its_trouble(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    with pytest.raises(ImportError, match="pip uninstall pygame"):
        LanePushEnv(render_mode="human").reset()


def test_record_video_works_through_wrappers_and_the_second_episode_is_not_blank(tmp_path):
    env = gym.make("LanePushEmbedding-v1", render_mode="rgb_array", max_episode_steps=2)
    env = gym.wrappers.RecordVideo(
        env, str(tmp_path / "videos"), lambda _: True, disable_logger=True
    )
    for _ in range(2):
        env.reset(), env.step(4), env.step(4)
    env.close()
    _, first, *_ = imageio_ffmpeg.read_frames(tmp_path / "videos/rl-video-episode-1.mp4")
    assert np.frombuffer(first, np.uint8).std() > 10


def test_a_failed_video_leaves_nothing_and_overwrites_nothing(tmp_path):
    def failing():
        yield np.zeros((16, 16, 3), np.uint8)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_video(tmp_path / "a.gif", failing(), 5)
    assert not list(tmp_path.iterdir())
    (tmp_path / "a.gif").write_text("mine")
    with pytest.raises(FileExistsError):
        write_video(tmp_path / "a.gif", failing(), 5)
    assert (tmp_path / "a.gif").read_text() == "mine"


def test_a_still_is_a_lossless_picture_of_its_tick_in_its_theme(lanepush):
    lanepush("watch expert --scenario match --seed 3 --theme light --tick 40 --out still.png")
    pictures = {}
    for theme in ("light", "dark"):
        env = gym.make("LanePush-Match-v0", render_mode="rgb_array", theme=theme)
        env.reset(seed=3)
        for _ in range(40):
            env.step(env.unwrapped.bot_action())
        pictures[theme] = env.render()
    still = pygame.surfarray.array3d(pygame.image.load("still.png")).swapaxes(0, 1)
    np.testing.assert_array_equal(still, pictures["light"])
    assert pictures["dark"].mean() < 100 < 180 < still.mean()
    assert "exists" in lanepush("watch expert --out still.png")


@pytest.mark.parametrize("scenario", [*SUITE[2:], "match-team"])
def test_every_situation_is_drawn_to_its_end_at_one_size(scenario):
    env = gym.make("LanePush-v0", scenario=scenario, render_mode="rgb_array")
    env.reset(seed=0)
    opening = env.render()
    while not any(env.step(env.unwrapped.bot_action())[2:4]):
        pass
    assert env.render().shape == opening.shape
    assert (env.render() != opening).any()
