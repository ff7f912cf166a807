"""Random choices as users make them."""

import math
import random
from collections.abc import Mapping
from typing import TypeVar

Option = TypeVar("Option")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def among(self, weights: Mapping[Option, float]) -> Option:
        return self.choices(list(weights), list(weights.values()))[0]

    def size(self, least: int, most: int) -> int:
        """Even in its logarithm. A third are round, and the rest are any number."""
        size = round(math.exp(self.uniform(math.log(least), math.log(most))))
        return size // 16 * 16 if size >= 16 and self.chance(1 / 3) else size

    def shape(self, rank: int) -> tuple[int, ...]:
        """With more axes, each is shorter, and the first is a batch."""
        if rank == 1:
            return (self.size(100_000, 10_000_000),)
        if rank == 2:
            return self.size(8, 100_000), self.size(8, 20_000)
        return self.size(2, 64), *(self.size(3, 8192 >> 2 * rank - 3) for _ in range(rank - 1))
