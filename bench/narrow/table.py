"""Prints a table as Markdown, each row as soon as it is measured."""

import statistics
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    cells: list[str]  # those after the case and the threads
    ratio: float | None = None  # its part in the geometric mean
    dojo_is_wrong: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    cases: Sequence[str]
    measure: Callable[[str, int, Namespace], Row]  # of a case, on so many threads
    averaged: str | None = None  # the column of the rows' ratios


def print_table(table: Table, options: Namespace) -> list[Row]:
    cases = [case for case in table.cases if case in options.cases]
    if not cases:
        return []
    print(f"\n### {table.title}\n")
    _print_line(table.columns)
    print("|---" * len(table.columns) + "|", flush=True)
    rows = []
    for threads in options.threads:
        for case in cases:
            rows.append(table.measure(case, threads, options))
            _print_line([case, str(threads), *rows[-1].cells])
        _print_mean(table, threads, rows[-len(cases) :])
    return rows


def _print_mean(table: Table, threads: int, rows: list[Row]) -> None:
    if ratios := [row.ratio for row in rows if row.ratio is not None]:
        mean = f"{statistics.geometric_mean(ratios):.2f}"
        cells = [mean if column == table.averaged else "" for column in table.columns[2:]]
        _print_line(["**Geometric mean**", str(threads), *cells])


def _print_line(cells: Sequence[str]) -> None:
    print("|" + "".join(f" {cell} |" if cell else " |" for cell in cells), flush=True)
