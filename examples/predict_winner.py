"""Predict a game's winner from one mid-game embedding: python predict_winner.py [GAMES]

It needs the sklearn extra.
"""

import sys

import gymnasium as gym
import numpy as np

from moba_lanepush import load_encoder

try:
    from sklearn.decomposition import PCA
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import train_test_split
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier
except ImportError:
    sys.exit("error: this needs the sklearn extra: in a clone, run pip install '.[sklearn]'")

TICK = 20


def play(games: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a frame of each game that lasts until TICK, and whether the expert went on to win."""
    env, frames, wins = gym.make("LanePush-v0", scenario="lane-hard"), [], []
    for seed in range(games):
        history, over = [env.reset(seed=seed)[0]], False
        while not over:
            frame, _, terminated, truncated, info = env.step(env.unwrapped.bot_action("expert"))
            history.append(frame)
            over = terminated or truncated
        if len(history) > TICK + 1:
            frames.append(history[TICK])
            wins.append(info["is_success"])
    return np.array(frames), np.array(wins)


frames, wins = play(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
# A game gives one frame, so no game lies on both sides of the split.
train, test = train_test_split(np.arange(len(wins)), random_state=0)
raw = frames.reshape(len(frames), -1)
features = {
    "embedding": load_encoder("fca").encode(frames),
    "raw frame": raw,
    "PCA": PCA(48, random_state=0).fit(raw[train]).transform(raw),
}
models = {
    "decision tree": DecisionTreeClassifier(max_depth=6, min_samples_leaf=20, random_state=0),
    "SVM": SVC(),
    "MLP": MLPClassifier(early_stopping=True, random_state=0),
    "majority": DummyClassifier(),
}
print(f"Accuracy on {len(test):,} games, after training on {len(train):,}")
print(f"{'':10}" + "".join(f"{name:>15}" for name in models))
for name, x in features.items():
    scores = [
        each.fit(x[train], wins[train]).score(x[test], wins[test]) for each in models.values()
    ]
    print(f"{name:10}" + "".join(f"{score:15.1%}" for score in scores))
