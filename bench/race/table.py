"""A report as Markdown that also reads well in a terminal."""

from .results import DOJO, PEERS, Report, Result

TITLES = {DOJO: "Dojo", **PEERS}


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
                f"worst {summary.worst:.2f} (`{summary.worst_case}`)."
            )
        blocks.append(_table([_row(result, report.contenders) for result in results]))
    return "\n\n".join(blocks) + "\n"


def _row(result: Result, contenders: list[str]) -> dict[str, str]:
    row = {"Case": result.case}
    for name in contenders:
        timing = result.timings.get(name)
        row[f"{TITLES[name]}, ms"] = milliseconds(timing.seconds) if timing else "failed"
    if DOJO in contenders:
        speedup = result.speedup()
        row["Speed-up"] = f"{speedup:.2f}" if speedup else "-"
        row["Build, s"] = f"{result.build_seconds:.1f}" if result.build_seconds else "-"
    return row


def _table(rows: list[dict[str, str]]) -> str:
    """The first column is aligned left and the others, which hold numbers, right."""
    header = list(rows[0])
    first, *rest = (max(len(title), *(len(row[title]) for row in rows)) for title in header)

    def line(cells: list[str]) -> str:
        numbers = [cell.rjust(width) for cell, width in zip(cells[1:], rest, strict=True)]
        return "| " + " | ".join([cells[0].ljust(first), *numbers]) + " |"

    rule = ["-" * first] + ["-" * (width - 1) + ":" for width in rest]
    return "\n".join(line(cells) for cells in [header, rule, *(list(r.values()) for r in rows)])
