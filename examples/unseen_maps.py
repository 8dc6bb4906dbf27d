"""How much of what PPO learns on a few maps holds on others: python unseen_maps.py [STEPS]"""

import sys

from moba_lanepush.agents import evaluate, train_agent

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
print("maps   wins on them   wins on unseen maps")
for num_maps in (1, 10, 100, 1000):
    agent = train_agent(
        f"runs/maps-{num_maps}-{steps}", num_maps=num_maps, steps=steps, progress=False
    )
    games = min(steps // 100, 2000)
    own, unseen = evaluate(agent, episodes=games), evaluate(agent, episodes=games, num_maps=0)
    print(f"{num_maps:4} {own.win_rate:14.1%} {unseen.win_rate:21.1%}", flush=True)
