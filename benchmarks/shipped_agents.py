"""Win rates of the shipped agents beside the expert's, and of `ppo` from pixels, on test seeds."""

from moba_lanepush import load_encoder
from moba_lanepush.agents import evaluate, load_agent
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.policies.agent import shipped_agents


def main() -> None:
    print("| agent | wins | greedy | `expert` |\n|---|--:|--:|--:|")
    for name in shipped_agents():
        agent = load_agent(name)
        game = {key: agent.settings[key] for key in ("scenario", "side", "team")}
        results = (evaluate(agent), evaluate(agent, greedy=True), evaluate("expert", **game))
        print(f"| `{name}` | {' | '.join(f'{each.win_rate:.1%}' for each in results)} |")
    print("`ppo` from pixels:", evaluate("ppo", encoder="pixels"))
    print(
        "Played frames from pixels:",
        measure_encoder(load_encoder("pixels"), held_out_frames()["played"]),
    )


if __name__ == "__main__":
    main()
