"""A small character-level transformer."""

from typing import Any

import torch
from torch import nn

WIDTH, HEADS, LAYERS, CONTEXT = 128, 4, 3, 64
HIDDEN = 4 * WIDTH


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.before_attention, self.before_mlp = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.spread, self.join = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, hidden), nn.GELU(), nn.Linear(hidden, WIDTH))

    def forward(self, x: Any) -> Any:
        heads = self.spread(self.before_attention(x)).unflatten(-1, (3, HEADS, -1))
        mixed = nn.functional.scaled_dot_product_attention(
            *heads.permute(2, 0, 3, 1, 4), is_causal=True
        )
        x = x + self.join(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(self.before_mlp(x))


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self, letters: int, hidden: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, WIDTH)
        nn.init.normal_(self.letters.weight, std=0.1)
        self.places = nn.Parameter(0.1 * torch.randn(CONTEXT, WIDTH))
        self.layers = nn.Sequential(*(Layer(hidden) for _ in range(LAYERS)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, letters))

    def forward(self, windows: Any) -> Any:
        """The loss of predicting each letter from those before it."""
        scores = self.head(self.layers(self.letters(windows[:, :-1]) + self.places))
        return nn.functional.cross_entropy(scores.flatten(0, 1), windows[:, 1:].flatten())
