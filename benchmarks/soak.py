"""Plays each ruleset's `random` scenario for a long time, checks every step, and reports the memory used.

python benchmarks/soak.py [--steps N] [RULESET...]
"""

import argparse
import time

import gymnasium as gym
import numba
import numpy as np
import psutil

import certamen
from certamen.envs.registry import BUILT_IN

SLOTS = 1024


@numba.njit
def checked_choices(observations, low, high, masks, points):
    """A random legal action for each row, after checking that it has one and that its observation is in range."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        inside = True
        for index in range(len(low)):
            inside &= (low[index] <= observations[row, index]) & (observations[row, index] <= high[index])
        count = masks[row].sum()
        if not inside or count == 0:
            raise RuntimeError("an observation is outside its space, or a mask is empty")
        action, skip = -1, int(points[row] * count)
        while skip >= 0:
            action += 1
            skip -= masks[row, action]
        actions[row] = action
    return actions


def soak(ruleset: str, steps: int, seed: int) -> str:
    env = gym.make_vec(f"certamen/{ruleset.title()}-v0", SLOTS, scenario="random", on_illegal="raise")
    space, rng = env.single_observation_space, np.random.default_rng(seed)
    observations, info = env.reset(seed=seed)
    lengths, ended = np.zeros(SLOTS, np.int64), np.zeros(SLOTS, np.bool_)
    played = duels = longest = 0
    megabytes: list[float] = []
    started = time.process_time()
    while played < steps:
        actions = checked_choices(observations, space.low, space.high, info["action_mask"], rng.random(SLOTS))
        lengths = (lengths + 1) * ~ended  # the step after an ending only resets, and is not counted
        played += SLOTS - int(ended.sum())
        observations, rewards, ended, truncated, info = env.step(actions)
        if truncated.any() or rewards[~ended].any() or not np.isfinite(rewards).all():
            raise RuntimeError(f"{ruleset}: a stray reward or truncation after {played:,} steps")
        duels, longest = duels + int(ended.sum()), max(longest, int(lengths.max()))
        if played * 100 >= steps * (len(megabytes) + 1):
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
    seconds = time.process_time() - started
    return (
        f"| {ruleset} | {played:,} | {duels:,} | {longest} | {megabytes[0]:.1f} | {megabytes[-1]:.1f} | {seconds:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rulesets", nargs="*", default=BUILT_IN)
    parser.add_argument("--steps", type=int, default=100_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| ruleset | steps | duels | most steps in a duel | MB after 1% | MB at the end | CPU seconds |")
    print("|---" * 7 + "|")
    for ruleset in [certamen.load_scenario(name).ruleset for name in options.rulesets]:
        print(soak(ruleset.name, options.steps, options.seed), flush=True)


if __name__ == "__main__":
    main()
