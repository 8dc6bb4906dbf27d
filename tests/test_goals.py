"""Goals, spawners and the mechanics of a match, on boards small enough to work out by hand."""

import dataclasses
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import after, cells, drawn

from moba_lanepush import Action, Group, Kind, Outcome, Scenario, Spawner

WAIT, RIGHT, HIT, SIEGE = Action.WAIT, Action.RIGHT, Action.ATTACK_UNIT, Action.ATTACK_STRUCTURE
WON, LOST, DRAWN = Outcome.WON, Outcome.LOST, Outcome.DRAWN


def game(ours, theirs="none", **more):
    return {"attackers_goal": ours, "defenders_goal": theirs, **more}


@pytest.mark.parametrize(
    ("board", "goals", "actions", "outcome"),
    [
        ("F1 F2/150", game("kill"), [HIT, HIT], WON),
        ("F1 T2/50 B2", game("destroy"), [SIEGE], WON),
        ("A1 T2/30 B2/30", game("raze"), [SIEGE, SIEGE], WON),
        ("F1 . . T1 F2", game("reach"), [RIGHT, RIGHT], WON),
        ("A1 C/50 C/50", game("clear"), [HIT, HIT], WON),
        ("F1/10 C/50", game("clear"), [HIT], Outcome.AGENT_DIED),
        ("F1 T1 . . . F2", game("outlast", "destroy", tick_limit=3), [WAIT] * 3, WON),
        ("F1 . . . F2", game("kill", "outlast", tick_limit=2), [WAIT] * 2, LOST),
        ("F1 . T2 . F2", game("kill", "reach"), [WAIT], LOST),
        ("F1 C2/90 . F2", game("last_hits", tick_limit=2), [HIT, WAIT], WON),
        ("F1 C2 . F2", game("last_hits", tick_limit=2), [HIT, HIT], DRAWN),
        ("F1 Ad . F2", game("levels", "levels", tick_limit=2), [RIGHT, WAIT], WON),
        ("F1 Ad . F2", game("levels", "levels", tick_limit=2), [WAIT, WAIT], DRAWN),
    ],
)
def test_a_goal_ends_the_game_in_the_tick_that_meets_it(board, goals, actions, outcome):
    env = drawn(board, "expert" if goals["defenders_goal"] == "reach" else "idle", game=goals)
    steps = [env.step(action) for action in actions]
    assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]
    assert steps[-1][4] == {"outcome": outcome, "is_success": outcome == WON}


def test_goals_met_in_one_tick_draw_and_an_unmet_one_times_out():
    assert drawn("F1/9 F2/9", "rush", game=game("kill", "kill")).step(HIT)[4]["outcome"] == DRAWN
    *_, terminated, truncated, info = drawn("F1 F2", game=game("kill", tick_limit=1)).step(WAIT)
    assert (terminated, truncated, info["outcome"]) == (False, True, Outcome.UNDECIDED)


def test_a_guarded_base_cannot_be_hurt_until_its_tower_falls():
    guarded = game("raze", guarded_bases=True)
    assert after("F1 B2/90 . . T2", SIEGE, game=guarded)[0][1] == "B2/90"
    assert after("A1 B2/90 T2/30", SIEGE, SIEGE, game=guarded)[0][1:3] == ["B2/55", "."]


def test_overtime_wears_down_only_what_can_be_hurt():
    late = game("raze", guarded_bases=True, overtime=2, overtime_damage=10)
    row = after("F1 . B2/90 T2/90", WAIT, WAIT, WAIT, WAIT, game=late)[0]
    assert row[2:4] == ["B2/90", "T2/70"]


def test_last_hits_and_kills_give_levels():
    levels = game("raze", last_hits_a_level=2, levels_a_kill=3)
    env = drawn("A1 C2/9 C2/9 F2/20 . T2", game=levels, creep_damage=0)
    seen = []
    for _ in range(3):
        env.step(HIT)
        seen.append(int(env.units()["level"][0]))
    assert seen == [1, 2, 5]


def test_the_dead_wait_blind_and_come_back_whole_where_they_began():
    env = drawn("F1/1 . . . T2", game=game("raze", respawn=3), tower_damage=5)
    env.step(RIGHT)
    waits = []
    for _ in range(3):
        frame, _, terminated, *_ = env.step(RIGHT)
        assert not terminated
        assert not frame.any()
        assert env.action_masks().tolist() == [True] + [False] * 7
        waits.append(int(env.units()["respawns_in"][0]))
    assert waits == [3, 2, 1]
    assert env.step(RIGHT)[0].any()
    assert env.units()[["column", "health"]][0].tolist() == (0, 1300)


def creeps(env):
    return (units := env.units())[(units["kind"] == Kind.CREEP) & (units["health"] > 0)]


def test_waves_keep_their_clock_region_limit_and_one_key():
    wave = Spawner("creep", "attackers", 3, first=1, count=2, most=5, keys=1, growth=2, rows=9)
    env, counts = drawn("F1 . T2", game=game("raze", spawners=[wave])), []
    for _ in range(11):
        counts.append(len(creeps(env)))
        env.step(WAIT)
    assert counts == [0, 2, 2, 2, 4, 4, 4, 5, 5, 5, 5]
    assert creeps(env)["level"].tolist() == [1, 1, 3, 3, 5]
    assert (creeps(env)["has_key"].sum(), set(creeps(env)["row"])) == (1, {9})


def test_items_return_once_they_are_taken():
    dose = Spawner("adrenaline", every=4, rows=0, columns=1)
    env = drawn("F1 . . T2", game=game("raze", spawners=[dose]))
    seen = [env.step(action) and cells(env)[0][1] for action in (RIGHT, Action.LEFT, WAIT, WAIT)]
    assert seen[1:] == [".", ".", "Ad"]


def test_slots_are_reused_so_that_thousands_of_creeps_fit_one_game():
    camp = Spawner("creep", every=1, health=0, rows=0, columns=1)
    env = drawn(
        "A1 . . . . T2",
        game=game("raze", spawners=[camp], tick_limit=1000),
        reward={"neutral_kill": 1},
        creep_damage=0,
    )
    assert sum(env.step(HIT)[1] for _ in range(1000)) == 1000
    assert env.units()["id"].max() < 4


def test_spawners_stop_at_a_full_map():
    flood = [Spawner("creep", every=1, count=30)] * 8
    env = drawn("F1 T2", game=game("raze", spawners=flood))
    env.step(WAIT)
    assert len(env.units()) == 13 * 15


AVATAR = {"attackers": [Group("avatar")]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (game("none"), "a goal for at least one side"),
        (game("win"), "unknown goal"),
        (game("kill"), "needs an avatar among the defenders"),
        (game("raze"), "needs a structure among the defenders"),
        (game("reach"), "needs a structure among the attackers"),
        (game("clear"), "needs a creep among the clutter"),
        (game("levels"), "needs a tick_limit"),
        (game("levels", tick_limit=9), "needs adrenaline"),
        (game("last_hits", tick_limit=9), "needs creeps"),
        (game("clear", spawners=[{"kind": "creep"}] * 9), "at most 8 spawners"),
        (game("clear", spawners=[{"kind": "creep", "count": 31}]), "count must be"),
        (game("clear", spawners=[{"kind": "creep", "every": 0}]), "every must be"),
        (game("clear", spawners=[{"kind": "tower"}]), "tower"),
        (game("clear", spawners=[{"kind": "creep", "first": 9}], tick_limit=9), "after the game"),
        (game("kill", symmetric=True, defenders=[Group("avatar")]), "leave them out"),
    ],
)
def test_what_cannot_be_met_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make("LanePush-Custom-v0", scenario=AVATAR | fields)


def test_a_json_file_holds_every_part_of_a_match(lanepush):
    Path("match.json").write_text(json.dumps(dataclasses.asdict(Scenario.named("match"))))
    results = [
        lanepush(f"evaluate rush --episodes 9 --scenario {s}") for s in ("match.json", "match")
    ]
    assert results[0].partition("attackers")[0] == results[1].partition("attackers")[0]
    assert "%" in results[0]


def test_no_limit_of_an_id_cuts_a_longer_scenario():
    long = Scenario(board="F1 . . F2", **game("outlast", tick_limit=300), opponent_bot="idle")
    for make in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="LanePush-Custom-v0"):
            make("LanePush-v0", scenario=long).reset()
    env = gym.make("LanePush-Custom-v0", scenario=long)
    env.reset()
    assert np.flatnonzero([any(env.step(WAIT)[2:4]) for _ in range(300)]).tolist() == [299]
