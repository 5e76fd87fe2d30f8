"""Self-play on stable-baselines3. Its modules import torch."""
