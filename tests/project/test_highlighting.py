"""The TextMate grammar, whose patterns keep to what Python's `re` reads the same way."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PATTERNS = json.loads((ROOT / "share/syntax/dojo.tmLanguage.json").read_text())["patterns"]


def scopes(line):
    """The earliest match wins, and of those the first pattern's."""
    found, at = {}, 0
    while matches := [(m, p) for p in PATTERNS if (m := re.compile(p["match"]).search(line, at))]:
        match, pattern = min(matches, key=lambda pair: pair[0].start())
        for group, rule in pattern.get("captures", {0: pattern}).items():
            found[match[int(group)].strip()] = rule["name"]
        at = match.end()
    return found


@pytest.mark.parametrize(
    ("line", "word", "scope"),
    [
        ("kernel f(inout a: f32[N], n: size):", "f", "entity.name.function"),
        ("kernel f(inout a: f32[N], n: size):", "inout", "storage.modifier"),
        ("kernel f(inout a: f32[N], n: size):", "size", "storage.type"),
        ("    for c.i in 0..16 vector(8):", "0", "constant.numeric"),
        ("    for c.i in 0..16 vector(8):", "16", "constant.numeric"),
        ("    for c.i in 0..16 vector(8):", "c.i", "variable"),
        ("    for c.i in 0..16 vector(8):", "vector", "storage.modifier.mark"),
        ("    y = 1.5e-3  # for x", "1.5e-3", "constant.numeric"),
        ("    y = 1.5e-3  # for x", "# for x", "comment"),
        ("    stream y[i] = x[i]", "stream", "keyword"),
        ('    while x > 0: raise "# no"', "while", "keyword"),
        ('    while x > 0: raise "# no"', '"# no"', "string"),
        ("    stream[i] = exp[i]", "stream", "variable"),
        ("    stream[i] = exp[i]", "exp", "variable"),
    ],
)
def test_words_are_known_by_their_place(line, word, scope):
    assert scopes(line)[word].startswith(scope)


@pytest.mark.parametrize(("row", "use"), [("Functions", "{}(x)"), ("Reductions", "{}[j](x[j])")])
def test_it_knows_every_name_in_the_manual(row, use):
    manual = (ROOT / "docs/notation.md").read_text()
    for name in re.search(rf"^\| {row} \| `(.*?)`", manual, re.M)[1].split():
        assert scopes(use.format(name))[name].startswith("support.function")
