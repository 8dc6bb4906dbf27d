from pathlib import Path

import gymnasium as gym
import pytest

from moba_lanepush import Group, Scenario, Spawner
from moba_lanepush.tasks.mixes import as_mix

CLEAN = ". A1@5 C1* . Bu .\n. . . . . .\n. S1 . M Wb/20 T2/3000\n"


def read(board, **kwargs):
    env = gym.make("LanePush-v0", board=board, render_mode="ansi", **kwargs)
    env.reset()
    return env.render()


@pytest.mark.parametrize(
    "board",
    [
        CLEAN.lower(),
        CLEAN.upper(),
        CLEAN.replace(".", "X"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", " ; "),
        CLEAN.replace(" ", "\u00a0"),
        *(CLEAN.replace(" ", mark).replace(".", "") for mark in ",;\t"),
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n", "\n  \n"),
        "# a push, with a comma\n" + CLEAN.replace("\n", "  # note\n"),
        "sep=;\n" + CLEAN.replace(" ", ";"),
        *(CLEAN.replace(". . . . . .", f"{m * 2}# river").replace(" ", m) for m in ",\t"),
        "########\n#\n# . . . . T2 .\n" + CLEAN,
        "".join(f"\t{line}\t\n" for line in CLEAN.splitlines()),
        '"# my board, saved",,,,,,,\nattackers: 1,,,,,,,\n,"A1@5",C1*,,Bu,,,\n,,,,,,,\n'
        ",S1,,M,Wb/20,T2/3000,,\n" + ",,,,,,,\n" * 20,
    ],
)
def test_boards_as_people_save_them(board):
    assert read(board) == read(CLEAN)


def test_a_small_drawing_sits_at_the_top_left_with_defaults():
    rows = [line.split() for line in read(CLEAN).splitlines()]
    assert rows[0][:5] == [".", "A1@5!", "C1*", ".", "Bu"]
    assert rows[2][:6] == [".", "S1", ".", "M", "Wb/20", "T2/3000"]
    assert [len(row) for row in rows] == [15] * 13


def test_the_mark_chooses_the_agent_and_a_line_the_attackers():
    assert read("A1 S1*@5/900!+Bu T2").split()[:2] == ["A1", "S1*@5/900!+Bu"]
    assert read("Attackers: 2\nA1 F2 T1").split()[:5] == ["attackers:", "2", "A1", "F2!", "T1"]
    assert read("A1 F2 T2", side="defenders").split()[:2] == ["A1", "F2!"]


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("A1 . T2\n. .\n. . .", "line 2, column 3: the drawing is ragged"),
        ("A1 . T2\n. . .\n. . . W", "line 3, column 4: the drawing is ragged"),
        ("A1 T2" + " ." * 14, "line 1, column 16: the map has only 15 columns"),
        ("A1 T2\n" + ". .\n" * 13, "line 14, column 1: the map has only 13 rows"),
        ("# note\n\nA1 Q T2", "line 3, column 2: unknown glyph 'Q'; choose from . X W Wb"),
        ("# # . .\nA1 . . T2", "line 1, column 1: # starts a comment.*W for a wall"),
        ("A1 . T2 #\n. . . #", "line 1, column 4: # starts a comment"),
        ("###\nA1 . T2", "line 1, column 1: # starts a comment"),
        ("A1,#,T2", "line 1, column 2: # starts a comment"),
        ("My first board\nA1 . . T2", "line 1.*'My first board'.*title"),
        ("Lane,,\nA1,,T2", "'Lane'.*title"),
        ("A1@21 T2", "line 1, column 1: the level .* 1 to 20"),
        ("A1 T2/4001", "line 1, column 2: the health .* 1 to 4000"),
        ("A1/0 T2", "health"),
        ("A3 T2", "impossible alliance; write A1 or A2"),
        ("A T2", "write A1 or A2"),
        ("A1 W1 T2", "write W"),
        ("A1 T2*", "cannot carry a key"),
        ("A1 C1! T2", "cannot be the agent"),
        ("A1+W T2", "nothing stands on W"),
        ("A1@5* T2", "in this order"),
        ("A1! S1! T2", "column 2: line 1 already marks an agent"),
        ("A1 S2! T2", "side='defenders'"),
        ("attackers: 3\nA1 T2", "line 1.*team 1 or 2"),
        ("A1 C1", "needs a structure"),
        ("C1 T2", "needs an avatar"),
        ("# nothing\n", "no cells"),
        (". " * 60_000, "at most 100,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_board_is_an_error_that_says_where(board, message):
    with pytest.raises(ValueError, match=message):
        read(board)


def test_a_full_board_plays():
    env = gym.make("LanePush-v0", board="A1 T2" + " C1" * 13 + ("\nC2" + " C2" * 14) * 12)
    env.reset()
    frame = env.step(5)[0]
    assert frame[3:, 4:, 0].all()


def test_a_board_saved_as_unicode_text_into_a_folder_that_a_file_manager_has_seen(lanepush):
    Path("board.txt").write_text(CLEAN.replace(" ", "\t"), "utf-16", newline="\r\n")
    Path("clean.txt").write_text(CLEAN)
    Path("out").mkdir()
    Path("out/.DS_Store").touch()
    saved = lanepush("evaluate expert --board board.txt --episodes 9")
    assert saved == lanepush("evaluate expert --board clean.txt --episodes 9")
    assert "Saved" in lanepush("train --board board.txt --steps 1 --ppo num_envs=2 --out out")


def test_a_scenarios_json_may_have_capitals_and_quoted_numbers():
    typed = {
        "Attackers": [{"Kinds": "Avatar", "count": "2"}, {"kinds": "Creep", "keys": 1.0}],
        "defenders": [{"kinds": ["Tower"], "health": "0.5"}],
        "spawners": [{"kind": "Creep", "side": "Attackers"}],
    }
    meant = Scenario(
        attackers=[Group("avatar", 2), Group("creep", keys=1)],
        defenders=[Group("tower", health=0.5)],
        spawners=[Spawner("creep", "attackers")],
    )
    assert as_mix(typed) == as_mix(meant)
    assert as_mix({"Lane": "3", "duel": 1}) == as_mix({"lane": 3, "duel": 1})
