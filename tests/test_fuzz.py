"""Any input is refused or plays; conftest turns Numba's bounds checks on."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from helpers import python
from hypothesis import given, settings
from hypothesis import strategies as st

from moba_lanepush import Kind, Rules, Scenario
from moba_lanepush.engine import kernels, state
from moba_lanepush.engine.vocabulary import BOT_NAMES, GLYPHS, Goal
from moba_lanepush.tasks.presets import PRESETS
from moba_lanepush.tasks.situations import SITUATIONS

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
marks = st.sampled_from(["", "", "1", "2", "1*", "2*@20", "1@0", "1!", "/1", "1+Bu", "2+K", "+W"])
tokens = st.builds(str.__add__, st.sampled_from([*GLYPHS, "."]), marks)
pieces = tokens | st.sampled_from([*' \t\n\r,;"#', "attackers: 2\n"]) | st.text(max_size=2)
drawings = st.lists(pieces, max_size=8).map(lambda parts: "A1 T2 " + " ".join(parts)) | st.text()


def span(low, high):
    return st.lists(st.integers(low, high), min_size=2, max_size=2).map(sorted)


def groups(kinds):
    fields = {"count": span(0, 2) | span(0, 195), "rows": span(0, 12), "columns": span(0, 14)}
    fields |= {"levels": span(1, 20), "health": st.floats(0, 1)}
    group = st.fixed_dictionaries({"kinds": st.sampled_from(kinds)}, optional=fields)
    return st.lists(group, max_size=2)


names = [kind.name.lower() for kind in Kind]
scenarios = st.fixed_dictionaries({"scatter": span(3, 195)}) | st.fixed_dictionaries(
    {
        "attackers": groups(names[7:]).map(
            lambda more: [{"kinds": "avatar"}, {"kinds": "creep", "keys": 1}, *more]
        ),
        "defenders": groups(names[7:]).map(lambda more: [{"kinds": "tower"}, *more]),
        "clutter": groups(names[1:8]),
        "opponent_bot": st.sampled_from(BOT_NAMES),
    }
)
goals = st.sampled_from([goal.name for goal in Goal])
spawners = st.fixed_dictionaries(
    {"kind": st.sampled_from(["creep", "creep", "medicine", "adrenaline"])},
    optional={
        "side": st.sampled_from(["attackers", "defenders", None]),
        **{name: st.sampled_from([1, 2, 30]) for name in ("every", "count", "keys")},
        "most": st.just(30),
        "growth": st.floats(0, 20),
        "health": st.floats(0, 1),
        "rows": span(0, 12),
        "columns": span(0, 14),
    },
)
team = groups(names[7:]).map(lambda more: [{"kinds": "avatar"}, {"kinds": "base"}, *more])
games = st.fixed_dictionaries(
    {
        "attackers": team,
        "defenders": team,
        "clutter": st.just([{"kinds": "creep"}, {"kinds": "adrenaline"}]),
        "attackers_goal": goals,
        "defenders_goal": goals,
        "tick_limit": st.integers(1, 40),
        "spawners": st.lists(spawners, max_size=2),
        "opponent_bot": st.sampled_from(BOT_NAMES),
    },
    optional={
        **dict.fromkeys(("mirror", "guarded_bases"), st.booleans()),
        **dict.fromkeys(("last_hits_a_level", "levels_a_kill", "overtime"), st.integers(0, 20)),
        "side": st.just("defenders"),
        "respawn": span(1, 9),
        "overtime_damage": st.integers(0, 5000),
    },
)
games |= games.map(lambda game: game | {"symmetric": True, "defenders": []})
rule_names = st.sampled_from([field.name for field in dataclasses.fields(Rules)])
valid_tokens = st.sampled_from(
    [".", "W", "Wb/1", "Bu", "M", "Ad", "K", "B1/1", "T1", "T2/9+Bu"]
) | st.builds(
    str.__add__,
    st.sampled_from(["C", "C1", "C2", *(glyph + team for glyph in "ASDJF" for team in "12")]),
    st.sampled_from(["", "*", "*@20", "/1", "+Bu", "*+K", "@20/1+Ad"]),
)


@st.composite
def valid_drawings(draw):
    rows, columns = draw(st.integers(1, 13)), draw(st.integers(2, 15))
    palette, rng = draw(st.lists(valid_tokens, min_size=1)), draw(st.randoms(use_true_random=True))
    cells = ["A1", "B2", *rng.choices(palette, k=rows * columns - 2)]
    rng.shuffle(cells)
    return "\n".join(map(" ".join, np.reshape(cells, (rows, columns))))


EXTREMES = {"health": [1, 250], "range": [1, 3], "radius": [0, 14], "levels": [0, 19]}
EXTREMES |= {"multiplier": [0, 100], "gain": [0, 0.09], "pace": [0, 1]}
valid_rules = st.fixed_dictionaries(
    {},
    optional={
        name: st.sampled_from(EXTREMES.get(name.rpartition("_")[2], [0, 5000]))
        for name in vars(Rules())
    },
)


def are_frames(frames):
    return frames.shape[1:] == (7, 9, 5) and 0 <= frames.min() <= frames.max() <= 1


def plays(**game):
    """Return whether the settings were accepted; then they must play."""
    try:
        envs = gym.make_vec("LanePush-v0", 4, **game)
    except (ValueError, TypeError, FileNotFoundError):  # the last for a folder without an agent
        return False
    assert are_frames(envs.reset(seed=0)[0])
    for bot in BOT_NAMES * 6:
        frames, rewards, *_ = envs.step(envs.bot_action(bot))
        assert are_frames(frames)
        assert np.isfinite(rewards).all()
    return True


def share_that_plays(games, examples):
    played = []

    @settings(max_examples=examples)
    @given(games)
    def attempt(game):
        played.append(plays(**game))

    attempt()
    return np.mean(played)


def setting(name, values, **others):
    return values.map(lambda value: {name: value, **others})


@settings(max_examples=150)
@given(valid_drawings())
def test_every_valid_board_plays(board):
    assert plays(board=board)


@settings(max_examples=150)
@given(valid_rules)
def test_all_valid_rules_play(rules):
    assert plays(rules=rules, scenario=["scatter", "lane-hard"])


def test_any_board_is_refused_or_plays():
    assert 0.05 < share_that_plays(setting("board", drawings), 300) < 0.9


def test_any_rules_are_refused_or_play():
    values = st.sampled_from([0, 1, 3, 14, 100, 5000]) | junk
    rules = st.dictionaries(rule_names, values, max_size=2)
    assert 0.05 < share_that_plays(setting("rules", rules, scenario="scatter"), 150) < 0.9


def test_any_scenario_is_refused_or_plays():
    assert share_that_plays(setting("scenario", scenarios), 150) > 0.4
    fields = st.dictionaries(st.sampled_from(list(vars(PRESETS["lane"]))), junk)
    assert share_that_plays(setting("scenario", fields | junk), 100) < 0.2


def test_any_goals_and_spawners_are_refused_or_play():
    assert 0.2 < share_that_plays(setting("scenario", games), 300) < 0.9


@pytest.mark.parametrize("name", ["opponent", "teammate", "num_maps", "max_episode_steps"])
def test_any_other_setting_is_refused_or_plays(name):
    assert 0 < share_that_plays(setting(name, junk | st.sampled_from([3, "reflex"])), 60) < 0.9


def test_the_bounds_checks_are_on():
    with pytest.raises(IndexError):
        kernels.seed_games(np.zeros(2, state.GAME), np.ones(1, bool), np.ones(2, np.uint64))


@pytest.mark.parametrize("side", ["attackers", "defenders"])
@pytest.mark.parametrize("scenario", sorted(PRESETS.keys() - SITUATIONS.keys()))
def test_an_eighth_of_ten_million_random_steps(scenario, side):
    bots = {"teammate_bot": "expert", "opponent_bot": "random"}
    mix = [scenario, dataclasses.replace(Scenario.named(scenario), **bots)]
    envs, endings = gym.make_vec("LanePush-v0", 500, scenario=mix, side=side), 0
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(8, size=(2500, 500)):
        frames, _, terminated, truncated, _ = envs.step(actions)
        assert are_frames(frames)
        endings += (terminated | truncated).sum()
    assert endings >= 500 * 12


@pytest.mark.parametrize("scenario", SITUATIONS)
def test_a_tenth_of_ten_million_random_steps_in_situations(scenario):
    envs = gym.make_vec("LanePush-v0", 500, scenario=scenario, opponent=["expert", "random"])
    envs.reset(seed=0)
    endings = 0
    for tick, actions in enumerate(np.random.default_rng(0).integers(8, size=(2000, 500))):
        frames, _, terminated, truncated, _ = envs.step(actions)
        endings += (terminated | truncated).sum()
        if tick % 50 == 0:
            assert are_frames(frames)
            assert (envs.events()["whom"] <= envs.units()["id"].max()).all()
    assert endings >= 500 * 9


def test_sizes_past_the_limits_are_refused_under_a_memory_cap():
    printed = python("""
import resource, gymnasium as gym, moba_lanepush
from moba_lanepush.wrappers import VectorPixelView
def make(count=1, **game):
    return gym.make_vec("LanePush-v0", count, **game)
pixels, text, mix = make(4096), "A1 " * 10**6, ["lane"] * 10**6
VectorPixelView(make())
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**8,) * 2)
for attempt in (
    lambda: make(10**9),
    lambda: make(num_threads=10**9),
    lambda: make(board=text),
    lambda: make(scenario=mix),
    lambda: make(rules={"tower_damage": 2**40}),
    lambda: moba_lanepush.generate_frames(10**9),
    lambda: VectorPixelView(pixels, 256),
):
    try:
        attempt()
    except ValueError:
        print("refused")
""")
    assert printed.count("refused") == 7
    assert "Traceback" not in printed
