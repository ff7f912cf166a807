"""A report as Markdown that also reads well in a terminal."""

from .results import DOJO, EXPERT, FRAMEWORKS, OPEN, PEERS, Report, Result, summarise

TITLES = {DOJO: "Dojo", EXPERT: "No search", OPEN: "Open size", **PEERS}


def threads_title(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def milliseconds(seconds: float) -> str:
    """Three significant digits, and never an exponent."""
    value = seconds * 1e3
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def progress_line(result: Result) -> str:
    parts = [f"{name} {milliseconds(t.seconds)} ms" for name, t in result.timings.items()]
    if speedup := result.speedup():
        parts.append(f"speed-up {speedup:.2f}")
    lines = [f"{result.case}, {threads_title(result.threads)}: {', '.join(parts)}"]
    lines += [f"  {name} failed: {why}" for name, why in result.failures.items()]
    lines += [
        f"  warning: {name} took {timing.page_faults_per_call:.0f} page faults a call"
        for name, timing in result.timings.items()
        if timing.page_faults_per_call >= 1
    ]
    return "\n".join(lines)


def markdown(report: Report) -> str:
    facts = {**report.machine, **report.versions}
    blocks = ["; ".join(f"{name}: {value}" for name, value in facts.items()) + "."]
    for threads, results in report.by_threads().items():
        blocks.append(f"### {threads_title(threads)}")
        if summary := report.summary(threads):
            blocks.append(
                f"Against the best peer, on {summary.cases} of {len(results)} cases: "
                f"geometric mean {summary.geometric_mean:.2f}, "
                f"worst {summary.worst:.2f} (`{summary.worst_case}`), "
                f"and {summary.share_level:.0%} at 1.0 or more."
            )
        if rows := _family_rows(results):
            blocks.append(aligned(rows))
        blocks.append(aligned([_row(result, report) for result in results]))
        if rows := _specialist_rows(results, report.contenders):
            blocks.append(aligned(rows))
    return "\n\n".join(blocks) + "\n"


def _time(result: Result, contender: str) -> str:
    if timing := result.timings.get(contender):
        return milliseconds(timing.seconds)
    return "failed" if contender in result.failures else "-"


def _ratio(value: float | None) -> str:
    return f"{value:.2f}" if value else "-"


def _row(result: Result, report: Report) -> dict[str, str]:
    row = {"Case": result.case}
    for name in report.contenders:
        if name == DOJO or name in FRAMEWORKS:
            row[f"{TITLES[name]}, ms"] = _time(result, name)
    if DOJO not in report.contenders:
        return row
    row["Speed-up"] = _ratio(result.speedup())
    if EXPERT in report.contenders:
        row["With no search"] = _ratio(result.speedup(EXPERT))
    if OPEN in report.contenders and result.threads == 1:
        row["Open size, time"] = _ratio(result.time_over_dojos(OPEN))
    if report.budget and result.threads == 1:
        row["Limit"] = result.limited_by or "-"
        shares = result.share_of_limit, result.best_share
        row["Share of it"] = "{:.0%} ({:.0%})".format(*shares) if result.limited_by else "-"
    row["Build, s"] = f"{result.build_seconds:.1f}" if result.build_seconds else "-"
    return row


def _family_rows(results: list[Result]) -> list[dict[str, str]]:
    """For generated cases, which have no sizes and are named by their family and a number."""
    families: dict[str, list[Result]] = {}
    for result in results:
        if not result.sizes:
            families.setdefault(result.case.rpartition("_")[0], []).append(result)
    return [
        {
            "Family": family,
            "Cases": str(summary.cases),
            "Geometric mean": _ratio(summary.geometric_mean),
            "At 1.0 or more": f"{summary.share_level:.0%}",
            "Worst": _ratio(summary.worst),
        }
        for family, members in sorted(families.items())
        if (summary := summarise(members))
    ]


def _specialist_rows(results: list[Result], contenders: list[str]) -> list[dict[str, str]]:
    """For the peers that race only some cases."""

    def raced(result: Result, name: str) -> bool:
        return name in result.timings or name in result.failures

    others = [name for name in contenders if name in PEERS and name not in FRAMEWORKS]
    others = [name for name in others if any(raced(result, name) for result in results)]
    return [
        {"Case": result.case} | {f"{TITLES[n]}, ms": _time(result, n) for n in [DOJO, *others]}
        for result in results
        if any(raced(result, name) for name in others)
    ]


def aligned(rows: list[dict[str, str]]) -> str:
    """The first column is aligned left and the others, which hold numbers, right."""
    header = list(rows[0])
    first, *rest = (max(len(title), *(len(row[title]) for row in rows)) for title in header)

    def line(cells: list[str]) -> str:
        numbers = [cell.rjust(width) for cell, width in zip(cells[1:], rest, strict=True)]
        return "| " + " | ".join([cells[0].ljust(first), *numbers]) + " |"

    rule = ["-" * first] + ["-" * (width - 1) + ":" for width in rest]
    return "\n".join(line(cells) for cells in [header, rule, *(list(r.values()) for r in rows)])
