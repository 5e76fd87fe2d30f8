"""A ruleset as the rest of the library sees it: its rules, file format and narration under one name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from certamen.envs.actions import Actions
from certamen.envs.engine.compiler import Compiler, Function
from certamen.envs.engine.contract import OPTIONAL, REQUIRED, Rules
from certamen.envs.engine.duel import Duel, Position, Table
from certamen.envs.engine.records import Array, aligned_copy, dtype_of
from certamen.envs.errors import CertamenError
from certamen.envs.registry import find_ruleset
from certamen.envs.view import Layout

if TYPE_CHECKING:
    from certamen.envs.document import Document
    from certamen.envs.story import Story


@dataclass(eq=False, repr=False)
class Ruleset:
    """`modules` between them define `Setup`, `State`, `View`, `ACTIONS`, `MAX_OUTCOMES` and the `Rules` functions.

    `Setup` has an array of sheets named `duelists`. `scenarios` is a folder of TOML files that holds `default.toml`.
    `version` rises when the rules, actions or observation change, and names the Gymnasium environment.
    """

    name: str
    title: str
    modules: tuple[Any, ...]
    document: "type[Document]"
    story: "type[Story]"
    scenarios: Path
    version: int = 0
    _parts: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        declared = ("Setup", "State", "View", "ACTIONS", "MAX_OUTCOMES", *REQUIRED)
        self._parts = OPTIONAL | {
            name: getattr(module, name)
            for module in self.modules
            for name in (*declared, *OPTIONAL)
            if hasattr(module, name)
        }
        if missing := [name for name in declared if name not in self._parts]:
            raise CertamenError(f"the {self.name} ruleset does not define {', '.join(missing)}")
        if "BOTH" in self._parts["mover"].__code__.co_names and not self.defines("reveal"):
            raise CertamenError(
                f"the {self.name} ruleset has secret moves, so needs reveal(setup, state, first, second)"
            )
        self.actions: Actions = self._parts["ACTIONS"]
        self.setup_type: type[Any] = self._parts["Setup"]
        self.state_type: type[Any] = self._parts["State"]

    def __repr__(self) -> str:
        return f"<Ruleset {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_ruleset, (self.name, self.document.__module__)

    def defines(self, name: str) -> bool:
        """Whether the ruleset has its own version of an optional function."""
        return self._parts[name] is not OPTIONAL[name]

    def register_policy(self, shortlist: Callable[..., int]) -> None:
        """Set the function behind this ruleset's compiled agents; see `Rules.shortlist`."""
        self._parts["shortlist"] = shortlist
        vars(self).pop("compiler", None)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self._parts["View"])

    @cached_property
    def plain(self) -> Rules:
        """The rules as plain Python, for records from `blank`."""
        copier = Compiler(self._parts, compiled=False)
        return cast(Rules, SimpleNamespace(**{n: copier.kernel(self._parts[n]) for n in (*REQUIRED, *OPTIONAL)}))

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self._parts, salt=repr((self.name, self._slots)))

    def kernel(self, function: Function) -> Function:
        """A generic function, compiled with this ruleset in the place of `rules`."""
        return self.compiler.kernel(function)

    @cached_property
    def scratch_size(self) -> int:
        """Enough room for any list of actions or outcomes."""
        return int(max(len(self.actions), self._parts["MAX_OUTCOMES"]))

    @cached_property
    def _slots(self) -> dict[str, Any]:
        setup, state = dtype_of(self.setup_type), dtype_of(self.state_type)
        return {
            "setup": setup,
            "setup_words": setup.itemsize // 8,
            "state": state,
            "state_words": state.itemsize // 8,
            "sheet": setup["duelists"].base,
            "view": self.layout.dtype,
            "view_floats": len(self.layout),
            "actions": (np.int16, (self.scratch_size,)),
            "odds": (np.float64, (self.scratch_size,)),
        }

    def dtype(self, record: type[Any]) -> np.dtype[Any]:
        """The NumPy type of a generic record, sized for this ruleset."""
        return dtype_of(record, self._slots)

    @cached_property
    def position_dtype(self) -> np.dtype[Any]:
        return self.dtype(Position)

    @cached_property
    def duel_dtype(self) -> np.dtype[Any]:
        return self.dtype(Duel)

    @cached_property
    def _blank_table(self) -> Array:
        table = np.zeros(1, self.dtype(Table))
        table["scale"] = self.layout.scale
        return table

    def new_table(self) -> Array:
        """An array of one `Table`, as the kernels take it."""
        return aligned_copy(self._blank_table)

    def positions(self, setup: Any, state: Any, side: int = 0) -> Array:
        """An array of one `Position`, as the kernels take it, from records of plain Python."""
        positions = np.zeros(1, self.position_dtype)
        positions["setup"], positions["state"], positions["side"] = setup, state, side
        return positions
