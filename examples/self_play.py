"""Train a bot by self-play, measure how far it is from perfect, and save it."""

import sys

import certamen

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000

bot = certamen.train("pentagram:short", steps=steps)
print(f"Exploitability: {certamen.exploit('pentagram:short', bot).exploitability:.3f}")
bot.save("pentagram-short.safetensors", overwrite=True)
