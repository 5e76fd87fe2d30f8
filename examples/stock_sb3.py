"""Train stock MaskablePPO against the heuristic. There is no wrapper: the environment gives its own masks."""

import sys

import gymnasium as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

import certamen  # noqa: F401 - registers the environments

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000

env = gym.make("certamen/Classic-v0", opponent="heuristic")
model = MaskablePPO("MlpPolicy", env, seed=0).learn(steps)

# Sample the policy. Its most likely action alone would throw away a mixed strategy.
mean, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=200, deterministic=False)
print(f"Mean return against the heuristic: {mean:+.2f}")
