"""Train your own model on the native VecEnv, then rank it and find where it loses most."""

import sys

from sb3_contrib import MaskablePPO

import certamen

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000

env = certamen.make_vec_env("classic", n_envs=256, opponent="heuristic")
model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=1024, learning_rate=2e-3, seed=0).learn(steps)
agent = certamen.from_sb3(model, "classic")

ranking = certamen.benchmark("classic", [agent, "heuristic", "optimal"], duels=2000).to_dict()
for name, mean, error in zip(ranking["agents"][1:], ranking["returns"][0][1:], ranking["errors"][0][1:], strict=True):
    print(f"Against {name}: {mean:+.3f} ± {error:.3f}")

found = certamen.exploit("classic", agent)
print(f"Exploitability: {found.exploitability:.3f}")
for mistake in found.mistakes[:1]:
    print(f"Its worst habit costs {mistake.cost:.3f} a duel. It plays {mistake.plays}, and not {mistake.best}.")
