"""Train the shipped bots again, each on its ruleset's `random` scenario: `python scripts/make_bots.py [RULESET...]`."""

import sys

import certamen
from certamen.agents.shipped import FOLDER

COMMON = {
    "hidden": (128, 128),
    "learning_rate": 3e-3,
    "entropy_steps": 400_000,
    "exploration": 0.05,
    "lasting_entropy": 0,
}
RECIPES = {
    # Solved games mix their cards all but evenly, and a learned mix wanders further from that than it gains.
    "pentagram": {"steps": 10_000_000, "even_parts": ("card", "defense"), "final_entropy": 0.004, "average": 0.025},
    # Many of its actions are all but equal, so what is left of a bonus for mixing them would cost more than it saves.
    "chase": {"steps": 15_000_000, "lasting_entropy": 0.003, "final_entropy": 0, "sharpen": 8},
    "circles": {"steps": 22_000_000},
    "classic": {"steps": 14_000_000, "magnet": 0.05},
    "struggle": {"steps": 12_000_000},
}

if __name__ == "__main__":
    for ruleset in sys.argv[1:] or RECIPES:
        print(ruleset, file=sys.stderr)
        bot = certamen.train(f"{ruleset}:random", **COMMON | RECIPES[ruleset])
        bot.save(FOLDER / f"{ruleset}.safetensors", overwrite=True)
