"""The command line of the races of narrow types."""

import argparse
import sys

from race.machine import describe_machine
from zoo.options import race_parser

from . import matmul_table, model_tables
from .table import print_table

TABLES = {
    "quantised": model_tables.QUANTISED,
    "bf16": model_tables.BF16,
    "matmul": matmul_table.MATMUL,
    "f16": model_tables.F16,
}


def _parse_options() -> argparse.Namespace:
    cases = [case for table in TABLES.values() for case in table.cases]
    parser = race_parser("narrow", "Race models and matrix products in narrow types.", cases)
    parser.add_argument(
        "--tables", nargs="+", choices=TABLES, default=list(TABLES), help="default: all"
    )
    options = parser.parse_args()
    if not any(case in options.cases for name in options.tables for case in TABLES[name].cases):
        parser.error("none of those cases is in those tables")
    return options


def main() -> int:
    options = _parse_options()
    print("Processor: {processor}, {cores} cores.".format_map(describe_machine()), flush=True)
    rows = [row for name in options.tables for row in print_table(TABLES[name], options)]
    if any(row.dojo_is_wrong for row in rows):
        print("error: a result of Dojo's is wrong", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
