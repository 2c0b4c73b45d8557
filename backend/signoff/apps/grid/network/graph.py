"""Connectivity. Nodes and branches are both vertices, so that a switch is an edge."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
NO_SWITCH = -1


@dataclass(frozen=True)
class Tree:
    """Who is reached from the sources, and by which way. `order` lists parents before children."""

    live: Mask
    parent: NDArray[np.int32]
    order: NDArray[np.int32]

    def path(self, vertex: int) -> list[int]:
        """From the root to a live vertex."""
        path = [vertex]
        while (vertex := int(self.parent[vertex])) >= 0:
            path.append(vertex)
        return path[::-1]

    def loop(self, a: int, b: int) -> tuple[list[int], list[int]]:
        """The two arms of the loop that joining `a` and `b` makes, each ending where they meet."""
        left, right = self.path(a), self.path(b)
        shared = sum(x == y for x, y in zip(left, right, strict=False))
        return left[shared - 1 :][::-1], right[shared - 1 :][::-1]


class Graph:
    """`edges` are (vertex, vertex, switch or NO_SWITCH). The root is joined to every source."""

    def __init__(self, size: int, root: int, edges: list[tuple[int, int, int]]) -> None:
        self.size, self.root = size, root
        self.ends: dict[int, tuple[int, int]] = {}
        for a, b, switch in edges:
            if switch != NO_SWITCH:
                # A branch that is its own switch has an edge from each of its buses, and joins those.
                self.ends[switch] = (self.ends[switch][0], a) if switch in self.ends else (a, b)
        self.neighbours: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        for a, b, switch in edges:
            self.neighbours[a].append((b, switch))
            self.neighbours[b].append((a, switch))
        degrees = [len(row) for row in self.neighbours]
        flat = np.array([pair for row in self.neighbours for pair in row], dtype=np.int32).reshape(-1, 2)
        self._from = np.repeat(np.arange(size, dtype=np.int32), degrees)
        self._to, self._switch = flat[:, 0].astype(np.intp), flat[:, 1].astype(np.intp)
        self._starts = np.cumsum([0, *degrees], dtype=np.int32)
        self._weights = np.ones(len(flat))

    def _conducting(self, closed: Mask) -> Mask:
        return np.append(closed, True)[self._switch]

    def tree(self, closed: Mask, out: Collection[int] = ()) -> Tree:
        """Search from the sources through closed switches, avoiding the vertices in `out`."""
        conducting = self._conducting(closed)
        if out:
            usable = np.ones(self.size, dtype=bool)
            usable[list(out)] = False
            conducting &= usable[self._to]
        # An open edge points back at its own vertex, which spares building a new structure.
        targets = np.where(conducting, self._to, self._from).astype(np.int32)
        matrix = csr_array((self._weights, targets, self._starts), shape=(self.size, self.size))
        order, parent = breadth_first_order(matrix, self.root)
        live = np.zeros(self.size, dtype=bool)
        live[order] = True
        return Tree(live, parent, order)

    def region(self, starts: Iterable[int], passes: Callable[[int], object]) -> set[int]:
        """What is joined to `starts` solidly, or by switches that `passes` accepts."""
        found = set(starts)
        waiting = list(found)
        while waiting:
            vertex = waiting.pop()
            for other, switch in self.neighbours[vertex] if vertex != self.root else ():
                if other not in found and (switch == NO_SWITCH or passes(switch)):
                    found.add(other)
                    waiting.append(other)
        return found

    def boundary(self, region: set[int]) -> list[int]:
        """The switches with exactly one end in the region."""
        edges = (edge for vertex in region for edge in self.neighbours[vertex])
        return sorted({switch for other, switch in edges if switch != NO_SWITCH and other not in region})

    def switches_along(self, path: list[int], closed: Mask) -> list[int]:
        return [
            switch
            for a, b in pairwise(path)
            for other, switch in self.neighbours[a]
            if other == b and switch != NO_SWITCH and closed[switch]
        ]

    def meshed(self, closed: Mask, out: Collection[int] = ()) -> set[int]:
        """The live vertices that lie on a loop, or on a path between two sources."""
        tree = self.tree(closed, out)
        a, b = self._from, self._to
        spare = self._conducting(closed) & tree.live[a] & tree.live[b] & (a < b)
        spare &= (tree.parent[a] != b) & (tree.parent[b] != a)
        found: set[int] = set()
        for left, right in zip(a[spare].tolist(), b[spare].tolist(), strict=True):
            found.update(*tree.loop(left, right))
        return found
