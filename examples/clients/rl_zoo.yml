# RL Zoo's settings. Its --gym-packages registers our ids:
# python -m rl_zoo3.train --algo ppo --env LanePushEmbedding-Duel-v0 \
#     --gym-packages moba_lanepush --conf-file rl_zoo.yml --device cpu
LanePushEmbedding-Duel-v0:
  policy: MlpPolicy
  n_timesteps: 500000
  n_envs: 16
  n_steps: 128
  batch_size: 512
  n_epochs: 4
  learning_rate: lin_0.003
  gamma: 0.98
  gae_lambda: 0.6
  ent_coef: 0.01
  policy_kwargs: "dict(net_arch=[128, 128], activation_fn=nn.ReLU)"
