"""RLlib's PPO on `parallel_env`: the attackers share one policy, and see embeddings.

RLlib pins an older Gymnasium, so give it an environment of its own, with the rllib extra.
Usage: python rllib_ppo.py [ITERATIONS]
"""

import os
import sys
import tempfile
from pathlib import Path

from moba_lanepush import parallel_env
from moba_lanepush.study.cluster import quiet_variables

# RLlib starts Ray, which reads these as it is imported.
home = tempfile.TemporaryDirectory()
os.environ.update(quiet_variables(Path(home.name)))

try:
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
except ImportError:
    sys.exit("error: this needs the rllib extra: in a clone, run pip install '.[rllib]'")


class Attackers(ParallelPettingZooEnv):
    def __init__(self, config: dict) -> None:
        super().__init__(parallel_env(side="attackers", encoder="fca"))


ray.init(include_dashboard=False)
algorithm = (
    PPOConfig()
    .environment(Attackers)
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[128, 128], fcnet_activation="relu"))
    .training(lr=0.002, gamma=0.98, lambda_=0.6, num_epochs=4, minibatch_size=512)
    .debugging(seed=0)
    .build_algo()
)
for iteration in range(1, 1 + (int(sys.argv[1]) if len(sys.argv) > 1 else 30)):
    episodes = algorithm.train()["env_runners"]
    print(f"Iteration {iteration}: mean return {episodes['episode_return_mean']:.2f}", flush=True)
algorithm.stop()
ray.shutdown()
