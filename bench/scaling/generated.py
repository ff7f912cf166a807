"""Functions whose truth is known."""

import itertools
import math
import random
import re
import statistics
import time
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from race.table import aligned

from .modellers import Measurements, Point, dojo_models, evaluate, extrap_functions, write_text

# A power of a parameter, and one of its logarithm, for each parameter.
Term = tuple[tuple[Fraction, int], ...]

VALUES = {"p": (4, 8, 16, 32, 64), "n": (100, 200, 400, 800, 1600)}
POWERS = [Fraction(each, 12) for each in (0, 3, 4, 6, 8, 9, 12, 15, 16, 18, 20, 24, 30, 36)]
ONE = (Fraction(0), 0)
# Extra-P can express each of these.
FACTORS = [
    (power, logs)
    for power in POWERS
    for logs in range(3 if power <= 1 else 1 if power == Fraction(5, 3) else 2)
    if (power, logs) != ONE
]
REPETITIONS = 4


def term_at(term: Term, point: Point) -> float:
    parts = zip(term, point, strict=True)
    return math.prod(x ** float(power) * math.log2(x) ** logs for (power, logs), x in parts)


@dataclass(frozen=True)
class Function:
    constant: float
    terms: dict[Term, float]

    def at(self, point: Point) -> float:
        return self.constant + sum(c * term_at(term, point) for term, c in self.terms.items())

    def leading(self, point: Point) -> Term:
        return max(self.terms, key=lambda term: self.terms[term] * term_at(term, point), default=())


def _draw_terms(dice: random.Random, parameters: int) -> list[Term]:
    first, second = dice.sample(FACTORS, 2)
    if parameters == 1:
        return dice.choice([[(first,)], [(first,)], [(first,), (second,)]])
    product, of_p, of_n = (first, second), (first, ONE), (ONE, second)
    return dice.choice([[product], [of_p, of_n], [product, of_p], [product, of_n]])


def _draw_pair(dice: random.Random, largest: Point) -> tuple[Function, Function]:
    """A time, and a count with the same terms, each of which costs from a third to three times."""
    terms = _draw_terms(dice, len(largest))
    sizes = {term: 10 ** dice.uniform(0, 1) / term_at(term, largest) for term in terms}
    counted = {term: 1e9 * size * 3 ** dice.uniform(-1, 1) for term, size in sizes.items()}
    return Function(10 ** dice.uniform(-3, 0), sizes), Function(10 ** dice.uniform(3, 6), counted)


def _function_in(formula: str, parameters: list[str]) -> Function:
    terms = {}
    for summand in re.split(r" (?=[+-] )", formula):
        coefficient, *parts = summand.split(" * ")
        powers, logs = dict.fromkeys(parameters, Fraction(0)), dict.fromkeys(parameters, 0)
        for part in parts:
            base, _, exponent = part.partition("^")
            if base.startswith("log2"):
                logs[base[5:-1]] = int(exponent or 1)
            else:
                powers[base] = Fraction(exponent.strip("()") or 1)
        if parts:
            term = tuple((powers[name], logs[name]) for name in parameters)
            terms[term] = float(coefficient.replace(" ", ""))
    return Function(0, terms)


def _function_of_extrap(function: Any, parameters: int) -> Function:
    terms = {}
    for compound in function.compound_terms:
        factors = [[Fraction(0), Fraction(0)] for _ in range(parameters)]
        for index, part in getattr(compound, "parameter_term_pairs", [(0, compound)]):
            for simple in part.simple_terms:
                exponent = Fraction(simple.exponent).limit_denominator(12)
                factors[index][simple.term_type == "logarithm"] = exponent
        terms[tuple((Fraction(power), int(logs)) for power, logs in factors)] = compound.coefficient
    return Function(0, terms)


def _outcomes(parameters: list[str], count: int, noise: float) -> list[dict[str, float]]:
    dice = random.Random(len(parameters))
    points = list(itertools.product(*(VALUES[name] for name in parameters)))
    far = tuple(4 * value for value in points[-1])
    truths = {f"f{number}": _draw_pair(dice, points[-1]) for number in range(count)}
    whole: Measurements = {}
    half: Measurements = {}
    for region, (truth, counted) in truths.items():
        whole[region, "time"] = {
            point: [truth.at(point) * (1 + dice.uniform(-noise, noise)) for _ in range(REPETITIONS)]
            for point in points
        }
        half[region, "time"] = {p: v[: REPETITIONS // 2] for p, v in whole[region, "time"].items()}
        half[region, "count"] = {point: [round(counted.at(point))] for point in points}
    path = write_text("whole", parameters, whole)
    theirs, _ = extrap_functions(path)
    unaided = dojo_models(path, parameters, [far])
    ours = dojo_models(write_text("half", parameters, half), parameters, [far], "--prior=count")
    outcomes = []
    for region, (truth, _) in truths.items():
        value, leading = truth.at(far), truth.leading(far)
        (aided,), (plain,) = ours[region]["predictions"], unaided[region]["predictions"]
        formula = _function_in(ours[region]["formula"], parameters)
        outcomes.append(
            {
                "Error: Extra-P": abs(evaluate(theirs[region], far) / value - 1),
                "Error: Dojo": abs(aided["value"] / value - 1),
                "Error: Dojo, no prior": abs(plain["value"] / value - 1),
                "Leading: Extra-P": _function_of_extrap(theirs[region], len(far)).leading(far)
                == leading,
                "Leading: Dojo": formula.leading(far) == leading,
                "All terms: Dojo": set(formula.terms) == set(truth.terms),
                "Covered: Dojo": aided["low"] <= value <= aided["high"],
                "Covered: Dojo, no prior": plain["low"] <= value <= plain["high"],
            }
        )
    return outcomes


def report_accuracy(count: int) -> None:
    rows = []
    for noise in (0.1, 0.5):
        outcomes = _outcomes(["p"], count // 2, noise) + _outcomes(["p", "n"], count // 2, noise)
        row = {"Noise": f"{noise:.0%}"}
        for title in outcomes[0]:
            summary = statistics.median if title.startswith("Error") else statistics.fmean
            row[title] = f"{summary([each[title] for each in outcomes]):.1%}"
        rows.append(row)
    print(aligned(rows))


def report_speed(count: int) -> None:
    rows = []
    for parameters in (["p"], ["p", "n"]):
        dice = random.Random(0)
        points = list(itertools.product(*(VALUES[name] for name in parameters)))
        measurements: Measurements = {}
        for number in range(count):
            truth, _ = _draw_pair(dice, points[-1])
            measurements[f"f{number}", "time"] = {
                point: [truth.at(point) * dice.uniform(0.9, 1.1) for _ in range(REPETITIONS)]
                for point in points
            }
        path = write_text("speed", parameters, measurements)
        start = time.perf_counter()
        dojo_models(path, parameters, [points[-1]])
        ours = time.perf_counter() - start
        _, theirs = extrap_functions(path)
        times = {"Extra-P, s": f"{theirs:.1f}", "Dojo, s": f"{ours:.2f}"}
        rows.append({"Parameters": str(len(parameters)), **times, "Ratio": f"{theirs / ours:.0f}"})
    print(aligned(rows))
