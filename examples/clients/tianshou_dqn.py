"""Tianshou's DQN for each side of a match, with action masks: python tianshou_dqn.py [STEPS]"""

import sys

from pettingzoo.utils import parallel_to_aec
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from moba_lanepush import parallel_env


def make_env():
    # Tianshou takes turns, and reads masks only from the observations.
    game = parallel_env("match", encoder="plain-v1", observe_masks=True)
    return PettingZooEnv(parallel_to_aec(game))


def make_learner(env):
    network = Net(state_shape=48, action_shape=8, hidden_sizes=[128, 128])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
    return DQN(policy=policy, optim=AdamOptimizerFactory(lr=0.001), target_update_freq=200)


env, envs = make_env(), DummyVectorEnv([make_env] * 4)
both = MultiAgentOffPolicyAlgorithm(algorithms=[make_learner(env) for _ in env.agents], env=env)
collector = Collector(both, envs, VectorReplayBuffer(100_000, len(envs)), exploration_noise=True)
settings = OffPolicyTrainerParams(
    training_collector=collector,
    max_epochs=1,
    epoch_num_steps=int(sys.argv[1]) if len(sys.argv) > 1 else 100_000,
    collection_step_num_env_steps=200,
    update_step_num_gradient_steps_per_sample=0.05,
    batch_size=128,
    multi_agent_return_reduction=lambda returns: returns[:, 0],
    show_progress=False,
)
both.run_training(settings)
print(f"Trained through {collector.collect_episode} games")
