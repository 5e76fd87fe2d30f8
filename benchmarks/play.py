"""How long a person waits in `certamen play`: for the first prompt, and for `hard` to answer.

Run it twice if the compile cache is cold. Each figure is wall-clock time at a real pseudo-terminal.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pexpect

from certamen.envs.registry import BUILT_IN
from certamen.play.saved import read_duel

DUELS = 3
PROMPT = r"\n[^\n]*> $"
READING_SECONDS = 3  # a person reads the sheets while the opponent loads


def timed_duel(ruleset: str, seed: int, file: Path) -> tuple[float, list[float]]:
    """The wait for the first prompt, and each later wait divided among the decisions that `hard` made in it."""
    arguments = ["play", ruleset, "--opponent", "hard", "--seed", str(seed), "--save", str(file), "--overwrite"]
    started = time.perf_counter()
    child = pexpect.spawn(sys.executable, ["-m", "certamen", *arguments], timeout=600, encoding="utf-8")
    child.delaybeforesend = None
    over = child.expect([PROMPT, "The duel is saved"])
    first, answers, told = time.perf_counter() - started, [], len(read_duel(file).duel.events)
    time.sleep(READING_SECONDS)
    while not over:
        started = time.perf_counter()
        child.sendline("1")
        over = child.expect([PROMPT, "The duel is saved"])
        waited, duel = time.perf_counter() - started, read_duel(file).duel
        if decisions := sum(duel.had_a_choice(event, 1) for event in duel.events[told:]):
            answers.append(waited / decisions)
        told = len(duel.events)
    child.close()
    return first, answers


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for ruleset in BUILT_IN:
            firsts, by_duel = zip(
                *(timed_duel(ruleset, seed, Path(folder, "duel.json")) for seed in range(DUELS)), strict=True
            )
            answers = [seconds for duel in by_duel for seconds in duel]
            figures = {
                "first_prompt_median": statistics.median(firsts),
                "first_prompt_slowest": max(firsts),
                "answer_median": statistics.median(answers),
                "answer_slowest": max(answers),
            }
            print(ruleset, json.dumps({name: round(seconds, 2) for name, seconds in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
