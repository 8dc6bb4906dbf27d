"""The situations and matches work through every door, pay for winning, and favour no side."""

import dataclasses
import pickle
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import trajectory
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test

from moba_lanepush import (
    SUITE,
    Action,
    Scenario,
    load_dataset,
    load_encoder,
    multi_agent_vec,
    parallel_env,
)
from moba_lanepush.agents import evaluate
from moba_lanepush.ids import MATCHES
from moba_lanepush.tasks.seeds import training_seed

EIGHT = SUITE[2:]
every_scenario = pytest.mark.parametrize("name", EIGHT + MATCHES)


def id_of(name, kind=""):
    return f"LanePush{kind}-{name.title().replace('-', '')}-v0"


def experts_game(name, seed):
    env = gym.make(id_of(name))
    frames, over = [env.reset(seed=seed)[0]], False
    while not over:
        frame, _, terminated, truncated, info = env.step(env.unwrapped.bot_action())
        frames, over = [*frames, frame], terminated or truncated
    return np.array(frames), info


@every_scenario
def test_the_libraries_checkers_pass(name):
    check_env(gym.make(id_of(name)).unwrapped, skip_render_check=True)
    parallel_api_test(parallel_env(scenario=name), 200)


@every_scenario
def test_every_interface_plays_the_same_game(name):
    frames, info = experts_game(name, 7)
    row = evaluate("expert", name, episodes=1, first_seed=7).episodes[0]
    assert (row.ticks, row.won) == (len(frames) - 1, info["is_success"])
    for envs, expected in (
        (gym.make_vec(id_of(name), 3), frames),
        (gym.make_vec("LanePush-v0", 3, scenario=name), frames),
        (gym.make_vec(id_of(name, "Embedding"), 3), load_encoder().encode(frames)),
    ):
        seen = [envs.reset(seed=5)[0][2]]
        seen += [envs.step(envs.unwrapped.bot_action())[0][2] for _ in frames[1:]]
        np.testing.assert_allclose(seen, expected, atol=1e-4)
    zoo, seats = parallel_env(scenario=name), multi_agent_vec(1, scenario=name)
    seen, slots = zoo.reset(seed=7)[0], seats.reset(seed=7)[0]
    while zoo.agents:
        for agent in zoo.agents:
            np.testing.assert_array_equal(seen[agent], slots[zoo.possible_agents.index(agent)])
        seen, slots = zoo.step(zoo.bot_action())[0], seats.step(seats.bot_action())[0]


@every_scenario
def test_a_saved_state_goes_on_alike_with_its_waves_and_waits(name):
    env, other = (gym.make(id_of(name)).unwrapped for _ in range(2))
    env.reset(seed=1), other.reset(seed=2)
    trajectory(env, 45)
    other.set_state(pickle.loads(pickle.dumps(env.get_state())))
    over = False
    while not over:
        step = env.step(action := env.bot_action())
        np.testing.assert_equal(other.step(action), step)
        over = step[2] or step[3]


@every_scenario
def test_a_map_set_repeats_its_maps(name):
    envs = gym.make_vec(id_of(name), 40, num_maps=2)
    assert len({frame.tobytes() for frame in envs.reset(seed=0)[0]}) == 2


@pytest.mark.parametrize("name", ["escape", "farm", "match-team"])
def test_commands_play_the_same_game(name, lanepush, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd() / "minari"))
    lanepush(f"dataset --minari our/games-v0 --scenario {name} --episodes 1")
    stored = minari.load_dataset("our/games-v0")
    seed = training_seed(0, "demonstrations")
    np.testing.assert_array_equal(stored[0].observations, experts_game(name, seed)[0])
    opening = stored.recover_environment().reset(seed=seed)[0]
    np.testing.assert_array_equal(opening, stored[0].observations[0])
    lanepush(f"dataset --policy expert --scenario {name} --frames 300 --out frames")
    assert load_dataset("frames")[:].any(axis=(1, 2, 3)).all()
    assert "against" in lanepush(f"train --scenario {name} --steps 64 --ppo num_envs=2 --out run")
    assert evaluate("run", episodes=2) == evaluate("run", name, episodes=2)


@pytest.mark.parametrize("name", EIGHT)
def test_skill_wins_and_any_win_earns_more_than_any_other_game(name):
    def always(action):
        return lambda frames: np.full(len(frames), action)

    policies = ["idle", "random", always(Action.ATTACK_UNIT), "rush", "reflex", "expert"]
    results = [evaluate(each, name, episodes=300, first_seed=0) for each in policies]
    assert max(result.win_rate for result in results[:3]) < 0.18
    assert results[-1].win_rate > 0.55
    games = [game for result in results for game in result.episodes]
    others = [game.reward for game in games if not game.won]
    assert max(others) < min(game.reward for game in games if game.won)
    assert min(others) >= 0  # so no failed attempt is worse than waiting


@pytest.mark.parametrize("name", EIGHT)
def test_no_direction_is_right_by_habit(name):
    envs = gym.make_vec(id_of(name), 400)
    envs.reset(seed=0)
    units = envs.units()
    agents = units[units["seat"] == 5 * (Scenario.named(name).side == "defenders")]
    assert len(agents) == 400
    for offsets in (agents["row"] - 6, agents["column"] - 7):
        assert abs(np.sign(offsets).mean()) < 0.2


GLYPHS = ["W", "Wb", "Bu", "M", "Ad", "K", "C", "C/9", "C1", "C1*", "C2/9", "C2*+Bu", "C1/9"]
AVATARS = st.lists(st.sampled_from("ASDJF"), min_size=3, max_size=3)
SWAPPED = str.maketrans("12", "21")


@st.composite
def positions(draw):
    """Crowded ones, with many ties, as rows of tokens."""
    rng, board = draw(st.randoms(use_true_random=True)), np.full((13, 15), ".", object)
    pieces = [f"{kind}{team}" for team in "12" for kind in draw(AVATARS)]
    pieces = [each + rng.choice(["", "*", "/500", "/500+Bu"]) for each in pieces]
    pieces += ["T1", "B1", "T2", "B2", *rng.choices(GLYPHS, k=rng.randint(0, 30))]
    top, left = rng.randint(0, 7), rng.randint(0, 7)
    for piece, cell in zip(pieces, rng.sample(range(48), len(pieces)), strict=True):
        board[top + cell // 8, left + cell % 8] = piece
    return board


def seats_of(board):
    """Return a match on the board, and its avatars' names by where they stand."""
    match = dataclasses.replace(Scenario.named("match-team"), spawners=())  # they place by chance
    env = parallel_env(
        scenario=match, side="both", rules={"creep_pace": 0}, board="\n".join(map(" ".join, board))
    )
    frames, units = env.reset(seed=0)[0], env.units()
    names = {
        (row, column): f"{('attacker', 'defender')[seat // 5]}_{seat % 5}"
        for row, column, seat in units[units["seat"] >= 0][["row", "column", "seat"]].tolist()
    }
    return env, frames, names


def touched(env, name, action):
    """Return where the avatar goes or whom it touches, if it alone acts."""
    env.reset(seed=0)
    before = env.units()
    me = before[before["seat"] == 5 * name.startswith("d") + int(name[-1])][0]
    env.step(dict.fromkeys(env.agents, Action.WAIT) | {name: action})
    events, now = env.events(), env.units()
    whom = before[np.isin(before["id"], events["whom"][events["who"] == me["id"]])]
    env.reset(seed=0)
    return {
        *whom[["row", "column"]].tolist(),
        *now[now["id"] == me["id"]][["row", "column"]].tolist(),
    }


@settings(max_examples=40)
@given(positions())
def test_a_mirrored_position_with_swapped_teams_is_the_same_game(board):
    env, frames, names = seats_of(board)
    image, image_frames, image_names = seats_of(
        [[token.translate(SWAPPED) for token in row[::-1]] for row in board]
    )
    for (row, column), name in names.items():
        twin = image_names[row, 14 - column]
        assert twin[0] != name[0]
        np.testing.assert_array_equal(frames[name], image_frames[twin])
        np.testing.assert_array_equal(mask := env.action_masks()[name], image.action_masks()[twin])
        for bot in ("rush", "expert"):
            assert env.bot_action(bot)[name] == image.bot_action(bot)[twin]
        for action in np.flatnonzero(mask).tolist():
            cells = touched(env, name, action)
            assert {(row, 14 - column) for row, column in cells} == touched(image, twin, action)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("camps", "one of the attackers on camps"),
        ("hold", "one of the defenders on hold, against expert"),
        ("teamfight", "one of the attackers on teamfight, against rush, beside expert"),
    ],
)
def test_a_task_names_only_those_who_play(name, said):
    assert str(gym.make(id_of(name)).unwrapped.task) == said
