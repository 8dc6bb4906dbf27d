"""How the match's shipped agents play, on test seeds. `lanepush tournament` gives their ratings."""

from statistics import fmean

from moba_lanepush.agents import evaluate

CHAMPIONS = ("ppo-match", "ppo-match-team")
OVERTIME = 120  # the tick at which it begins


def main() -> None:
    print("| agent | beats `expert` | of those games, in overtime | draws against itself |")
    print("|---|--:|--:|--:|")
    for name in CHAMPIONS:
        against_expert, against_itself = (
            evaluate(name, opponent=each) for each in ("expert", name)
        )
        shares = (
            against_expert.win_rate,
            fmean(game.ticks > OVERTIME for game in against_expert.episodes),
            fmean(game.outcome == "drawn" for game in against_itself.episodes),
        )
        print(f"| `{name}` | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
