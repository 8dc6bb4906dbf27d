"""`units()`, `events()`, rewards of named terms, and each game's totals."""

import csv
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import drawn

from moba_lanepush import Action, Event, Kind, multi_agent_vec, parallel_env
from moba_lanepush.agents import evaluate

HIT, RIGHT, USE = Action.ATTACK_UNIT, Action.RIGHT, Action.USE


@pytest.mark.parametrize(
    ("board", "action", "expected", "terms"),
    [
        ("F1 F2 . T2", HIT, [("HIT", 0, 1, 100)], {"damage": 100}),
        ("F1 T2", Action.ATTACK_STRUCTURE, [("HIT", 0, 1, 50)], {"structure_damage": 50}),
        (
            "F1 C . T2",
            HIT,
            [("HIT", 0, 1, 100), ("HIT", 1, 0, 25)],
            {"creep_damage": 100, "damage_taken": 25},
        ),
        (
            "F1 F2/9 . T2",
            HIT,
            [("HIT", 0, 1, 9), ("KILL", 0, 1, 1), ("DEATH", 1, 1, 1)],
            {"damage": 9, "kill": 1},
        ),
        (
            "A1 . C2*/9 . T2",
            HIT,
            [
                ("HIT", 0, 1, 9),
                ("KILL", 0, 1, 1),
                ("LAST_HIT", 0, 1, 1),
                ("KEY_DROP", 1, 1, 1),
                ("DEATH", 1, 1, 1),
            ],
            {"creep_damage": 9, "last_hit": 1},
        ),
        ("S1 F1/9 . . T2", USE, [("HEAL", 0, 1, 60)], {"healing": 60}),
        ("F1 C1* . . T2", USE, [("KEY", 0, 1, 1)], {"key": 1}),
        ("F1 K . . T2", RIGHT, [("KEY", 0, 0, 1)], {"key": 1}),
        ("F1/1200 M . . T2", RIGHT, [("MEDICINE", 0, 0, 100)], {"medicine": 100}),
        ("F1@19 Ad . . T2", RIGHT, [("ADRENALINE", 0, 0, 1)], {"adrenaline": 1}),
        ("F1 . . . T2", HIT, [], {}),
    ],
)
def test_events_say_who_whom_and_how_much_and_rewards_weigh_them(board, action, expected, terms):
    env = drawn(board)
    assert len(env.events()) == 0
    env.step(action)
    listed = env.events()[["event", "who", "whom", "amount"]].tolist()
    assert [(Event(event).name, *rest) for event, *rest in listed if rest[2]] == expected
    for term in ("damage", "kill", "death", "key", *terms):
        assert drawn(board, reward={term: 2, "tick": -1}).step(action)[1] == (
            2 * terms.get(term, 0) - 1
        )


def test_units_are_listed_with_where_they_stand():
    units = drawn(". S1*@3/700\nC T2").units()
    fields = ["id", "kind", "team", "row", "column", "level", "health", "has_key", "seat"]
    assert units[fields].tolist() == [
        (0, Kind.SUPPORT, 1, 0, 1, 3, 700, True, 0),
        (1, Kind.CREEP, 0, 1, 0, 1, 400, False, -1),
        (2, Kind.TOWER, 2, 1, 1, 0, 4000, False, -1),
    ]
    assert units["full_health"].tolist() == [1210, 400, 4000]


def test_every_interface_lists_the_same_events():
    single, zoo = gym.make("LanePush-Match-v0").unwrapped, parallel_env(scenario="match")
    envs, seats = gym.make_vec("LanePush-Match-v0", 3), multi_agent_vec(3, scenario="match")
    single.reset(seed=5), zoo.reset(seed=5), envs.reset(seed=3), seats.reset(seed=3)
    listed = 0
    for _ in range(60):
        for env in (single, zoo, envs, seats):
            env.step(env.bot_action())
        for name in ("events", "units"):
            own = getattr(single, name)()
            fields, listed = [each for each in own.dtype.names if each != "game"], listed + len(own)
            assert getattr(zoo, name)().tolist() == own.tolist()
            for batch in (getattr(envs, name)(), getattr(seats, name)()):
                assert batch[batch["game"] == 2][fields].tolist() == own[fields].tolist()
    assert listed > 600


@pytest.mark.parametrize("scenario", ["lane", "match"])
def test_a_rows_totals_are_the_sums_of_its_events(scenario, lanepush):
    lanepush(f"evaluate expert --scenario {scenario} --seed 4 --episodes 1 --out scores")
    row = next(csv.DictReader(Path("scores/episodes.csv").read_text().splitlines()))
    env = gym.make("LanePush-v0", scenario=scenario).unwrapped
    env.reset(seed=4)
    agent, events = env.units()["id"][env.units()["seat"] == 0], []
    for _ in range(int(row["ticks"])):
        env.step(env.bot_action())
        events.append(env.events())
    hits = (events := np.concatenate(events))[events["event"] == Event.HIT]
    dealt = sum(int(row[name]) for name in ("damage", "creep_damage", "structure_damage"))
    assert dealt == hits["amount"][hits["who"] == agent].sum() > 0
    assert int(row["damage_taken"]) == hits["amount"][hits["whom"] == agent].sum() > 0


def test_a_scheme_is_its_terms_and_an_agent_keeps_its_own(lanepush):
    terms = {"win": 1, "loss": -1, "progress": 1}
    assert evaluate("rush", episodes=20, reward=terms) == evaluate("rush", episodes=20)
    lanepush("train --reward tick=2,win=0 --steps 64 --ppo num_envs=2 --out run")
    assert all(game.reward == 2 * game.ticks for game in evaluate("run", episodes=3).episodes)


@pytest.mark.parametrize(
    ("reward", "cause"),
    [({"kils": 1}, "kill"), ({}, "reward term"), ({"win": float("nan")}, "the weight of win")],
)
def test_a_wrong_reward_is_refused(reward, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make("LanePush-v0", reward=reward)
