"""Whether a compiled program did what NumPy did."""

import numpy as np

# In units of the coarsest precision among a program's types.
_ROUNDINGS = {"float16": 4, "float32": 16, "float64": 32, "complex64": 16, "complex128": 32}


def _largest(values):
    sizes = [np.abs(np.asarray(each, complex)) for each in values if _is_numeric(each)]
    return max((each[np.isfinite(each)].max(initial=1) for each in sizes), default=1)


def _is_numeric(value):
    try:
        return np.asarray(value).dtype.kind in "biufc"
    except ValueError:
        return False


class Comparison:
    def __init__(self, program, turn):
        self._draw = draw = program.draw
        with np.errstate(over="ignore"):
            size = np.float64(_largest([*program.arguments(turn), *draw.literals]))
            self._floor = size**draw.degree if draw.degree else draw.floor

    def difference(self, ours, theirs):
        """In words, or None."""
        if found := self._of_values(
            "the result", ours.result, theirs.result, self._draw.has_one_type
        ):
            return found
        for place, (mine, given) in enumerate(zip(ours.arguments, theirs.arguments, strict=True)):
            if isinstance(given, np.ndarray):
                if theirs.result is given and ours.result is not mine:
                    return f"the result is not p{place} itself"
                if _shares(ours.result, mine) and not _shares(theirs.result, given):
                    return f"the result shares memory with p{place}"
                if found := self._of_values(f"p{place}", mine, given, True):
                    return found
        return None

    def _of_values(self, what, ours, theirs, has_one_type):
        if isinstance(theirs, tuple | list):
            if type(ours) is not type(theirs) or len(ours) != len(theirs):
                return f"{what} is {ours!r}, not {theirs!r}"
            pairs = zip(ours, theirs, strict=True)
            found = (self._of_values(what, *pair, has_one_type) for pair in pairs)
            return next(filter(None, found), None)
        mine, given = np.asarray(ours), np.asarray(theirs)
        is_alike = mine.dtype == given.dtype and _is_pythons(ours) == _is_pythons(theirs)
        if mine.shape != given.shape or (has_one_type and not is_alike):
            return f"{what} is {ours!r} ({mine.dtype}), not {theirs!r} ({given.dtype})"
        if mine.dtype != given.dtype and not self._are_close(mine, given):
            # A variable has its widest type on every path, where NumPy's may overflow.
            with np.errstate(all="ignore"):
                mine = mine.astype(np.int64 if given.dtype.kind in "iu" else float)
                mine = mine.astype(given.dtype)
        if self._draw.degree > 2 and given.dtype.kind == "f":
            # The order of three factors decides between an infinity and a NaN.
            mine, given = (np.where(np.isinf(each), np.nan, each) for each in (mine, given))
        return None if self._are_close(mine, given) else f"{what} is {ours!r}, not {theirs!r}"

    def _are_close(self, ours, theirs):
        if not {"f", "c"} & {ours.dtype.kind, theirs.dtype.kind}:
            return ours.tolist() == theirs.tolist()
        names = {ours.dtype.name, theirs.dtype.name}
        # A narrow operand or integer may be computed in a narrow float, and then widened.
        names |= self._draw.dtypes if self._draw.degree or self._draw.is_widened else set()
        coarsest = max(names & _ROUNDINGS.keys(), key=lambda name: np.finfo(name).eps)
        limits = np.finfo(coarsest)
        relative = _ROUNDINGS[coarsest] * float(limits.eps) * (4 if self._draw.degree else 1)
        absolute = min(relative * self._floor, 1e300) + 4 * float(limits.smallest_subnormal)
        with np.errstate(all="ignore"):
            wide = [each.astype(np.result_type(each, float)) for each in (ours, theirs)]
            return np.allclose(*wide, relative, absolute, equal_nan=True)


def _is_pythons(value):
    return type(value) in (bool, int, float, complex)


def _shares(result, array):
    items = result if isinstance(result, tuple | list) else [result]
    return any(isinstance(each, np.ndarray) and np.shares_memory(each, array) for each in items)
