"""The table that names a ruleset's actions, for masks, prompts, strategies, analysis and the docs."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from certamen.envs.errors import ActionError, unknown


@dataclass(frozen=True)
class Family:
    """A run of actions of one form, such as `die:*+stance:*`."""

    pattern: str
    indices: range
    doc: str


class Actions:
    """Actions in the order that they are added. Action 0 is always `wait`."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.families: list[Family] = []
        self._indices: dict[str, int] = {}
        self.add("wait", "Do nothing. Legal only when nothing else is.")

    def __len__(self) -> int:
        return len(self.names)

    def add(self, name: str, doc: str) -> int:
        """Add one action, and return its index."""
        return self._extend(name, [name], doc)

    def grid(self, doc: str, /, **parts: Iterable[object]) -> int:
        """Add an action for each combination of the parts, the last varying fastest. Returns the first index."""
        labelled = [[f"{part}:{value}" for value in values] for part, values in parts.items()]
        pattern = "+".join(f"{part}:*" for part in parts)
        return self._extend(pattern, ["+".join(combination) for combination in product(*labelled)], doc)

    def index(self, name: str) -> int:
        if name not in self._indices:
            raise ActionError(unknown("action", name, self.names))
        return self._indices[name]

    def parts(self, action: int) -> dict[str, str]:
        """`card:creo+aggression:2` as {"card": "creo", "aggression": "2"}; `guard` as {"guard": ""}."""
        return dict(part.partition(":")[::2] for part in self.names[action].split("+"))

    def _extend(self, pattern: str, names: list[str], doc: str) -> int:
        indices = range(len(self), len(self) + len(names))
        self._indices.update(zip(names, indices, strict=True))
        self.names += names
        self.families.append(Family(pattern, indices, doc))
        return indices.start
