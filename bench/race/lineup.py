"""Who races a case, and with which libraries."""

from dataclasses import dataclass, replace
from pathlib import Path

from .build import BuildError, Library, Order, build, shares_of_limit
from .cases import Case
from .results import DOJO, EXPERT, OPEN, OPENBLAS, TUNERS, Result
from .tuners.searches import DEFAULT_BUDGET, DEFAULT_ROOT, Task

# For each contender, its libraries. One that is not called through a library has none.
Lineup = dict[str, list[Library]]


@dataclass(frozen=True)
class Rules:
    contenders: list[str]
    dojo: Path | None
    budget: int
    output: Path


def search_of(tuner: str, case: Case) -> Task:
    return Task(tuner, case, DEFAULT_BUDGET, DEFAULT_ROOT)


def takes_part(contender: str, case: Case, threads: int) -> bool:
    if contender == OPENBLAS:
        return case.kernel == "matmul"
    if contender in TUNERS:
        return threads == 1 and search_of(contender, case).load() is not None
    return threads == 1 or contender != OPEN


def line_up(case: Case, rules: Rules, result: Result) -> Lineup:
    """Notes in `result` what Dojo's builds showed."""
    lineup: Lineup = {}
    for contender in rules.contenders:
        if not takes_part(contender, case, result.threads):
            continue
        try:
            lineup[contender] = _libraries(contender, case, rules, result)
        except BuildError as error:
            result.failures[contender] = str(error)
    return lineup


def _libraries(contender: str, case: Case, rules: Rules, result: Result) -> list[Library]:
    if contender in TUNERS:
        task = search_of(contender, case)
        search = task.load()
        finalists = search.findings.finalists if search else []
        return [Library(task.directory / finalist.library) for finalist in finalists]
    if rules.dojo is None or contender not in (DOJO, EXPERT, OPEN):
        return []

    directory = rules.output / "libraries" / f"{case.name}-{result.threads}"
    order = Order(rules.dojo, case, result.threads, directory, rules.budget)
    if contender == EXPERT:
        return [build(replace(order, directory=directory / EXPERT, budget=0))[0]]
    if contender == OPEN:
        return [build(replace(order, directory=directory / OPEN, leaves_size_open=True))[0]]
    library, result.build_seconds = build(order)
    if rules.budget and result.threads == 1:
        result.share_of_limit, result.best_share, result.limited_by = shares_of_limit(order)
    return [library]
