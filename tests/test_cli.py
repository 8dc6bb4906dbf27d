import json
import sys
from pathlib import Path

import imageio_ffmpeg
import pygame
import pytest

from moba_lanepush import load_dataset, load_encoder
from moba_lanepush.agents import load_agent
from moba_lanepush.render import window


def test_the_demo_from_scratch_writes_a_curve_and_a_gif(lanepush, tmp_path):
    printed = lanepush("demo --from-scratch --steps 8192")
    assert printed.index("Before training") < printed.index("After training")
    assert (tmp_path / "runs/demo/agent.gif").read_bytes().startswith(b"GIF")
    assert (tmp_path / "runs/demo/agent/curve.png").read_bytes().startswith(b"\x89PNG")
    assert load_agent("runs/demo/agent").settings["reward"] == "shaped"  # not the recipe demo's
    assert load_encoder("runs/demo/agent").digest == load_encoder("runs/demo/encoder").digest
    (tmp_path / "runs/demo/agent.gif").unlink()  # as if it had been stopped there
    assert "After training" in lanepush("demo --from-scratch --steps 8192 --out runs/demo")
    assert (tmp_path / "runs/demo/agent.gif").exists()
    assert "other settings" in lanepush("demo --out runs/demo")


def test_a_team_is_trained_and_then_plays_as_a_team_unless_asked(lanepush):
    lanepush("train --out run --team --steps 256 --ppo num_envs=8")
    for name, choice in (("own", ""), ("team", "--team"), ("alone", "--alone")):
        lanepush(f"evaluate run --episodes 10 --out {name} {choice}")
    own, team, alone = (Path(name, "episodes.csv").read_text() for name in ("own", "team", "alone"))
    assert own == team != alone


def test_a_shipped_agent_takes_only_encoders_of_its_space(lanepush):
    assert "wins over 5 games" in lanepush("evaluate ppo --episodes 5 --encoder pixels")
    assert "embedding space" in lanepush("evaluate ppo --encoder plain")


def test_data_to_encoder_to_agent_to_evaluation(lanepush, tmp_path, monkeypatch):
    (tmp_path := tmp_path / "mes données [1]").mkdir()
    monkeypatch.chdir(tmp_path)
    lanepush("dataset --out data --frames 500 --seed 1")
    assert "relative error" in lanepush(
        "train-encoder --out enc --data data --updates 2 --objective mse --embedding 1x1x24"
    )
    lanepush("train --out run --encoder enc --steps 256 --ppo num_envs=8 --rule key_radius=3")
    assert "wins over 10 games" in lanepush("evaluate run --episodes 10 --out scores")
    assert len((tmp_path / "scores/episodes.csv").read_text().splitlines()) == 11
    assert "Wrote" in lanepush(f"watch run --episodes 1 --out '{tmp_path}/été: 100%.mp4'")
    lanepush("dataset --out played --frames 100 --policy run")
    assert load_dataset("played").manifest["settings"]["rules"]["key_radius"] == 3
    lanepush("dataset --minari mine/run-v0 --policy run --episodes 2 --out root")
    assert (tmp_path / "root/mine/run-v0/data/metadata.json").exists()


@pytest.mark.parametrize(
    ("name", "extra", "height"), [("a.gif", "", 576), ("a.mp4", "--embedding", 896)]
)
def test_watch_writes_a_video_of_a_board_file(lanepush, tmp_path, name, extra, height):
    (tmp_path / "board.csv").write_bytes(b"\xef\xbb\xbff1;;t2/100\r\n")
    lanepush(f"watch rush --board board.csv --episodes 1 --out {name} {extra}")
    header, *pictures = imageio_ffmpeg.read_frames(tmp_path / name)
    assert header["size"] == (1008, height)
    assert pictures[0] != pictures[-1]


def test_play_follows_the_keys_until_the_window_closes(lanepush, tmp_path, monkeypatch):
    (tmp_path / "board.txt").write_text("F1 . B2/50")
    keys, show = (
        [pygame.K_RIGHT, pygame.K_t, pygame.K_r, pygame.K_d, pygame.K_t],
        window.Window.show,
    )

    def show_and_press(self, picture, fps):
        show(self, picture, fps)
        if self.is_open:
            event = (pygame.KEYDOWN, {"key": keys.pop(0)}) if keys else (pygame.WINDOWCLOSE, {})
            pygame.event.post(pygame.event.Event(event[0], window=self.native, **event[1]))

    monkeypatch.setattr(window, "_SCREENLESS_DRIVERS", ())
    monkeypatch.setattr(window.Window, "show", show_and_press)
    assert lanepush("play --board board.txt") == "You win!\nYou win!\n"


def test_a_scenario_file(lanepush, tmp_path):
    (tmp_path / "easy.json").write_text(json.dumps({"board": "F1 B2/1"}))
    assert lanepush("evaluate expert --scenario easy.json --episodes 5").startswith("100.0%")
    (tmp_path / "mix.json").write_text(json.dumps({"lane": 3, "scatter": 1}))
    lanepush("train-encoder --scenario mix.json --scenario easy.json --updates 1 --refinements 2")
    mix, board = load_encoder("runs/encoder").settings["training"]["data"]["scenarios"]
    assert [weight for _, weight in mix + board] == [3, 1, 1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("play", "no display"),
        ("watch", "--out games.gif"),
        ("watch --out a.avi", ".gif, .mp4, .png"),
        ("watch --board missing.txt", "missing.txt"),
        ("evaluate model.zip", "FILE.py:NAME"),
        ("evaluate missing.py:policy", "missing.py"),
        ("train --opponent nobody", "unknown policy 'nobody'"),
        ("train --opponent rush=often", "POLICY=WEIGHT"),
        ("train --team --teammate rush", "no seat is left"),
        ("train --side both", "one side"),
        ("dataset --opponent rush", "goes with a policy"),
        ("watch --start-map 5 --out a.gif", "goes with num_maps"),
        ("evaluate expert --max-episode-steps -1", "need a limit"),
        ("evaluate nobody", "rush, expert"),
        ("evaluate expert --rule key_radius", "NAME=NUMBER"),
        ("train --encoder nope", "unknown encoder"),
        ("train --ppo gama=1", "did you mean 'gamma'"),
        ("train-encoder --attention nope", "cbam, triplet"),
        ("dataset --frames 0", "from 1 to"),
        ("study --frames 5", "multiple of 16,000"),
        ("study --agents --only nope", "unknown encoder"),
        ("study --ray nowhere", "looks like 127.0.0.1:6379"),
        ("trian", "train"),
        ("train --step 5", "--steps"),
        ("train --steps many", "Invalid value for '--steps'"),
        ("train --seed -1", "--seed"),
        ("evaluate", "Missing argument"),
        ("transfer nothing.npz", "nothing.npz"),
        ("dataset --frames 99999999999", "from 1 to 1000000000"),
        ("dataset --workers 100000", "from 1 to"),
        ("evaluate expert --rule tower_damage=1e30", "from 0 to 5000"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(lanepush, tmp_path, command, message):
    printed = lanepush(command)
    assert printed.startswith("error: ")
    assert message in printed
    assert "\n" not in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("extra", "command"),
    [("minari", "dataset --minari a/b-v0"), ("ray", "study --ray 127.0.0.1:1")],
)
def test_a_missing_extra_gives_the_install_command(lanepush, monkeypatch, extra, command):
    monkeypatch.setitem(sys.modules, extra, None)
    assert f"pip install '.[{extra}]'" in lanepush(command)
