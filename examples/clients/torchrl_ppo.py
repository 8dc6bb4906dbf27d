"""TorchRL's PPO on the native batch of matches: python torchrl_ppo.py [STEPS]

Each avatar has a slot, so one policy learns both sides.
"""

import sys

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from moba_lanepush import multi_agent_vec
from moba_lanepush.wrappers import VectorFrameEmbedding

games = multi_agent_vec(32, "match", autoreset_mode="SameStep")
env = GymWrapper(VectorFrameEmbedding(games), categorical_action_encoding=True)
env.set_seed(0)

logits = TensorDictModule(MLP(48, 8, num_cells=[128, 128]), ["observation"], ["logits"])
actor = ProbabilisticActor(
    logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True
)
critic = ValueOperator(MLP(48, 1, num_cells=[128, 128]))
advantage, ppo = GAE(gamma=0.99, lmbda=0.85, value_network=critic), ClipPPOLoss(actor, critic)
optimiser = torch.optim.Adam(ppo.parameters(), 0.001)

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 512_000
for rollout in Collector(env, actor, frames_per_batch=2048, total_frames=steps):
    with torch.no_grad():
        advantage(rollout)
    for rows in torch.randperm(2048).split(512):
        losses = ppo(rollout.reshape(-1)[rows])
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()
    ended = rollout["next", "done"].sum().item() // 2
    print(f"{ended} games ended; the critic's loss is {losses['loss_critic'].item():.3f}")
