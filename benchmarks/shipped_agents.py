"""Win rates of the lanes' shipped agents beside the bots', and from pixels, on test seeds."""

import itertools

from moba_lanepush import load_encoder
from moba_lanepush.agents import evaluate, load_agent
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.policies.agent import shipped_agents

OPPONENTS = ("rush", "expert")
ON_THE_LANES = [name for name in shipped_agents() if "match" not in name]


def main() -> None:
    print("| agent | plays | against | wins | greedy | `expert` | `reflex` |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name, opponent in itertools.product(ON_THE_LANES, OPPONENTS):
        task = load_agent(name).task.changed(opponent=opponent)
        results = [evaluate(name, task=task, greedy=greedy) for greedy in (False, True)]
        results += [evaluate(bot, task=task) for bot in ("expert", "reflex")]
        rates = " | ".join(f"{each.win_rate:.1%}" for each in results)
        print(f"| `{name}` | {str(task).partition(',')[0]} | `{opponent}` | {rates} |", flush=True)
    print("`ppo` against `ppo-defender`:", evaluate("ppo", opponent="ppo-defender"))
    print("`ppo-defender` against `ppo`:", evaluate("ppo-defender", opponent="ppo"))
    played = held_out_frames()["played"]
    for agent, pixels in (("ppo-v1", "pixels-v1"), ("ppo", "pixels")):
        print(f"`{agent}` from `{pixels}`:", evaluate(agent, encoder=pixels))
        print("Played frames from it:", measure_encoder(load_encoder(pixels), played))


if __name__ == "__main__":
    main()
