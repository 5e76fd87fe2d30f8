"""How long a person waits in `certamen play`: for the first prompt, and for `hard` to answer.

Run it twice if the compile cache is cold. Times are in seconds, at a real pseudo-terminal.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pexpect
import psutil

from certamen.envs.registry import BUILT_IN
from certamen.play.saved import read_duel

DUELS, PROMPTS = 1, 6
PROMPT_OR_END = [r"\n[^\n]*> $", "The duel is saved"]
READING_SECONDS = 5  # a person reads the sheets while the opponent loads


def waits(ruleset: str, seed: int, file: Path) -> Iterator[tuple[str, float]]:
    """A wait in which `hard` decides several times is divided among those decisions."""
    options = ["--opponent", "hard", "--seed", str(seed), "--save", str(file), "--overwrite"]
    started = time.perf_counter()
    with pexpect.spawn(sys.executable, ["-m", "certamen", "play", ruleset, *options], 600, encoding="utf-8") as child:
        child.delaybeforesend = None
        if child.expect(PROMPT_OR_END):
            return  # the duel ended with nothing to ask
        yield "first prompt", time.perf_counter() - started
        yield "first prompt, processor time", sum(psutil.Process(child.pid).cpu_times()[:2])
        time.sleep(READING_SECONDS)
        for _ in range(PROMPTS):
            told, started = len(read_duel(file).duel.events), time.perf_counter()
            child.sendline("1")
            over = child.expect(PROMPT_OR_END)
            waited, duel = time.perf_counter() - started, read_duel(file).duel
            if decisions := sum(duel.had_a_choice(event, 1) for event in duel.events[told:]):
                yield "answer", waited / decisions
            if over:
                return


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for ruleset in BUILT_IN:
            samples: dict[str, list[float]] = {}
            for seed in range(DUELS):
                for name, seconds in waits(ruleset, seed, Path(folder, "duel.json")):
                    samples.setdefault(name, []).append(round(seconds, 2))
            summary = {
                name: {"median": statistics.median(all_), "slowest": max(all_)} for name, all_ in samples.items()
            }
            print(ruleset, json.dumps(summary), flush=True)


if __name__ == "__main__":
    main()
