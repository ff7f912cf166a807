"""The manual's pages, and the examples on them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\S*) ?(\S*)\n(.*?)^```\n", re.M | re.S)


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    # A name after the language, under which the page's other examples find this one.
    file: str
    text: str


def examples_on(page):
    text = page.read_text()
    return [
        Example(f"{page.name}:{len(text[: fence.start()].splitlines()) + 1}", *fence.groups())
        for fence in FENCE.finditer(text)
    ]


def prose_of(page):
    return FENCE.sub("", page.read_text())
