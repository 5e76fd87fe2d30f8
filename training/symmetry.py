"""Ties a network's weights so that it treats some names alike, and what it learns about one serves them all."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor


def words_of(name: str) -> list[str]:
    return re.split(r"[.:+]", name)


class Symmetry:
    """`alike` are words in the names of inputs and actions, such as the Arcana. Each gets hidden units of its own."""

    def __init__(self, alike: Sequence[str]) -> None:
        self._alike = alike

    def unit_names(self, width: int) -> list[str]:
        """Half of a layer is shared out among the names."""
        own = [f"own{unit}.{name}" for name in self._alike for unit in range(width // 2 // len(self._alike))]
        return [*own, *(f"unit{unit}" for unit in range(width - len(own)))]

    def groups(self, rows: Sequence[str], columns: Sequence[str] = ("",)) -> Tensor:
        """For each cell, the first cell that swapping the names about can turn it into."""
        row_words, column_words = list(map(words_of, rows)), list(map(words_of, columns))
        firsts: dict[tuple[str | int, ...], int] = {}
        cells = ((*row, "", *column) for row in row_words for column in column_words)
        return torch.tensor([firsts.setdefault(self._pattern(cell), place) for place, cell in enumerate(cells)])

    def _pattern(self, words: tuple[str, ...]) -> tuple[str | int, ...]:
        return tuple(words.index(word) if word in self._alike else word for word in words)


def make_alike(values: Tensor, groups: Tensor) -> None:
    """Give each cell the value of its group's first."""
    values.view(-1).copy_(values.view(-1)[groups])


def sum_alike(values: Tensor, groups: Tensor) -> None:
    """Give each cell its group's sum."""
    flat = values.view(-1)
    torch.index_select(torch.zeros_like(flat).index_add_(0, groups, flat), 0, groups, out=flat)
