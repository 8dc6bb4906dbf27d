import numpy as np
import pytest
from helpers import after, cells, drawn

from moba_lanepush import Action, Channel, Kind, Outcome, Rules, Scenario, parallel_env

HIT, SIEGE, USE = Action.ATTACK_UNIT, Action.ATTACK_STRUCTURE, Action.USE


def tower_damage(board, action=SIEGE, **rules):
    tower = next(token for row in after(board, action, **rules) for token in row if "T2" in token)
    return 4000 - int(tower.partition("/")[2] or 4000)


def together(board, seed=0, **actions):
    env = parallel_env(
        Scenario(board=board), rules={"tower_damage": 0, "creep_pace": 0}, render_mode="ansi"
    )
    env.reset(seed=seed)
    result = env.step(dict.fromkeys(env.agents, Action.WAIT) | actions)
    return cells(env), result


@pytest.mark.parametrize(
    ("board", "damage"),
    [
        pytest.param("T2 F1! . . . .", 50, id="nobody holds a key"),
        pytest.param("T2 F1*! . . . .", 200, id="the holder hits"),
        pytest.param("T2 F1! . A1* . .", 200, id="an ally holds it 2 cells away"),
        pytest.param("T2 F1! . . A1* .", 100, id="an ally holds it 3 cells away"),
        pytest.param("T2 F1! C1* . . .", 50, id="only a creep holds it"),
        pytest.param("T2 F1! A2* . . .", 50, id="only an enemy holds it"),
    ],
)
def test_the_key_scales_the_same_hit(board, damage):
    assert tower_damage(board) == damage


def test_the_key_doubles_a_nearby_creeps_hit_and_damage_rounds_down():
    assert tower_damage("T2 C1 . F1*", Action.WAIT) == 50
    assert tower_damage("T2 C1 . F1", Action.WAIT) == 12


def test_the_opening_state_decides_the_keys_effect():
    assert tower_damage("T2 C1* F1", USE) == 12
    assert tower_damage("T2 F1*/1", tower_damage=130) == 200


def test_a_rule_can_be_overridden():
    assert tower_damage("T2 F1! . . A1* .", key_radius=3) == 200


def test_use_takes_the_key_of_an_adjacent_allied_creep_only():
    assert after("F1 C1* . . T2", USE)[0][:2] == ["F1*!", "C1"]
    assert after("F1 . C1* . T2", USE)[0][:3] == ["F1!", ".", "C1*"]
    assert after("F1 C* . . T2", USE)[0][:2] == ["F1!", "C*"]


def test_nobody_carries_two_keys():
    assert after("F1* C1* . . T2", USE)[0][:2] == ["F1*!", "C1*"]
    assert after("F1* K . . T2", Action.RIGHT)[0][1] == "F1*!+K"


def test_of_two_avatars_reaching_for_a_key_one_gets_it():
    board, _ = together("S1 C1*/100 S1 . . T2", attacker_0=USE, attacker_1=USE)
    assert sorted(board[0][:3]) == ["C1/100", "S1", "S1*"]


def test_a_dead_carriers_key_falls_on_the_nearest_bare_ground():
    assert after("F1 A2*/1 . T2", HIT)[0][1] == "K"
    board = after("F1 A2*/1+Bu . T2\nW W W W", HIT)
    assert board[0][1:3] == ["Bu", "K"]
    assert after("F1 A2*/1 . T2", HIT, Action.RIGHT)[0][1] == "F1*!"


def test_walls_units_and_the_edge_block():
    for board, action in (
        ("F1 W T2", Action.RIGHT),
        ("F1 A1 T2", Action.RIGHT),
        ("F1 T2", Action.UP),
    ):
        env = drawn(board)
        assert not env.action_masks()[action]
        env.step(action)
        assert cells(env)[0][0] == "F1!"


def test_moving_into_a_breakable_wall_damages_it():
    right = Action.RIGHT
    assert after("F1 Wb . T2", right)[0][:2] == ["F1!", "Wb/100"]
    assert after("F1 Wb . T2", right, right)[0][:2] == ["F1!", "."]
    assert after("F1 Wb . T2", right, right, right)[0][:2] == [".", "F1!"]


def test_a_bush_hides_from_enemies_more_than_a_cell_away():
    def shown(board, distance):
        env = drawn(board)
        frame, _ = env.reset()
        return Kind(round(frame[3, 4 + distance, Channel.OBJECT] * 14)), env.action_masks()[HIT]

    assert shown("A1 . D2+Bu T2", 2) == (Kind.BUSH, False)
    assert shown("A1 D2+Bu . T2", 1) == (Kind.DEFENDER, True)
    assert shown("A1 . D1+Bu T2", 2)[0] == Kind.DEFENDER
    assert shown("J1 . D2+Bu T2", 2)[0] == Kind.DEFENDER
    assert after("A1+Bu . T2", Action.WAIT, tower_damage=100)[0][0] == "A1!+Bu"


def test_medicine_heals_up_to_full_health():
    assert after("A1/100 M . T2", Action.RIGHT)[0][1] == "A1/600!"
    assert after("A1/900 M . T2", Action.RIGHT)[0][1] == "A1!"


def test_adrenaline_raises_the_level_up_to_twenty():
    assert after("A1 Ad . T2", Action.RIGHT)[0][1] == "A1@3!"
    assert after("A1@19 Ad . T2", Action.RIGHT)[0][1] == "A1@20!"


def test_level_scales_health_and_damage():
    assert Rules().health(Kind.ATTACKER, 11) == 1500
    assert after("A1@11 . . D2 T2", HIT)[0][3] == "D2/1695"


def test_an_attack_hits_the_weakest_in_range_and_a_neutral_last():
    row = after("A1 D2 . F2/500 S2/1 T2", HIT)[0]
    assert row[1:5] == ["D2", ".", "F2/430", "S2/1"]
    assert after("A1 . C/5 D2 T2", HIT)[0][2:4] == ["C/5", "D2/1730"]


def test_towers_shoot_creeps_first_and_bases_do_not_shoot():
    assert after("A1/500 C1 . T2", 0, tower_damage=100)[0][:2] == ["A1/500!", "C1/300"]
    assert after("A1/500 . . T2", 0, tower_damage=100)[0][0] == "A1/400!"
    assert after("A1/500 . . . T2", 0, tower_damage=100)[0][0] == "A1/500!"
    assert after("A1 B2", 0, tower_damage=100)[0][0] == "A1!"


def test_neutral_creeps_stand_still_and_hit_back():
    assert after("F1 C . . T2", 0, 0, creep_pace=1)[0][:2] == ["F1!", "C"]
    assert after("F1 C . . T2", HIT)[0][:2] == ["F1/1275!", "C/300"]


def test_the_support_heals_when_there_is_no_key_to_take():
    assert after("S1 . F1/100 . T2", USE)[0][2] == "F1/160"
    assert after("S1 C1* F1/100 . T2", USE)[0][:3] == ["S1*!", "C1", "F1/100"]
    assert not drawn("A1 F1/100 . T2").action_masks()[USE]


def test_damage_lands_at_once_and_before_moves():
    board, _ = together("F1/50 F2/50 . T2 A1", attacker_0=HIT, defender_0=HIT)
    assert board[0][:2] == [".", "."]
    board, _ = together("F1 F2 . T2", attacker_0=HIT, defender_0=Action.RIGHT)
    assert board[0][2] == "F2/1200"


def test_a_contested_cell_favours_no_side():
    moves = {"attacker_0": Action.RIGHT, "defender_0": Action.LEFT}
    winners = [together("F1 . F2 . T2", seed, **moves)[0][0][1] for seed in range(200)]
    assert 75 < winners.count("F1") < 125
    assert winners.count("F1") + winners.count("F2") == 200


@pytest.mark.parametrize(
    ("board", "side", "action", "outcome", "reward"),
    [
        ("F1 T2/1", "attackers", SIEGE, Outcome.STRUCTURE_FELL, 1),
        ("F1/1 T2/1", "attackers", SIEGE, Outcome.STRUCTURE_FELL, 1),
        ("F1/1 T2", "attackers", SIEGE, Outcome.ATTACKERS_DEAD, -1),
        ("F1/1 T2 . . . . A1", "attackers", 0, Outcome.AGENT_DIED, -1),
        ("F1/1 F2 . . . B2", "defenders", HIT, Outcome.ATTACKERS_DEAD, 1),
        ("F2 . B2/1 C1 . A1", "defenders", 0, Outcome.STRUCTURE_FELL, -1),
        ("F2 B1/1 . . . B2 . A1", "defenders", SIEGE, Outcome.UNDECIDED, 0),
    ],
)
def test_endings(board, side, action, outcome, reward):
    _, *result, info = drawn(board, side=side, reward="sparse", tower_damage=9).step(action)
    assert result == [reward, outcome != Outcome.UNDECIDED, False]
    assert info == {"outcome": outcome, "is_success": reward == 1}


@pytest.mark.parametrize(("board", "spared"), [("F1/1 T2", 1), ("F1 T2", 0), ("F1 T2/1", 0)])
def test_the_bold_reward_spares_only_the_penalty_for_a_loss(board, spared):
    shaped, bold = (
        drawn(board, reward=name, tower_damage=9).step(SIEGE)[1] for name in ("shaped", "bold")
    )
    assert bold == pytest.approx(shaped + spared)


def test_a_frame_holds_the_five_channels_and_void_off_the_map():
    frame, _ = drawn("A1*@5/900 Wb/50\n. T2/3000").reset()
    expected = np.zeros((7, 9, 5), np.float32)
    expected[3, 4] = [8 / 14, 900 / 5000, 5 / 20, 1, 1 / 2]
    expected[3, 5] = [2 / 14, 50 / 5000, 0, 0, 0]
    expected[4, 5] = [13 / 14, 3000 / 5000, 0, 0, 1]
    np.testing.assert_array_equal(frame, expected)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"key_radios": 3}, "did you mean 'key_radius'.*tower_health"),
        ({"tower_range": 4}, "tower_range must be a whole number from 1 to 3"),
        ({"tower_health": 5001}, "from 1 to 5000"),
        ({"defender_health": 3000}, "5850 health at level 20"),
        ({"creep_damage": 1.5}, "whole number"),
        ({"creep_pace": float("nan")}, "from 0 to 1"),
    ],
)
def test_rules_refuse_what_a_frame_cannot_show(rules, message):
    with pytest.raises(ValueError, match=message):
        drawn("A1 T2", **rules)
