"""A compiled function never runs stale code, or another object's data."""

import copy
import functools
import gc
import importlib
import multiprocessing
import pickle
import sys
import weakref
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest

import tensordojo as td
from tensordojo import _jit

X = np.array([1.0, 2.0, 4.0])
same = functools.partial(np.testing.assert_allclose, strict=True)


def test_new_code_and_defaults_are_seen_in_the_function_and_its_callees():
    def force(x, by=1.0, *, shift=0.0):
        return shift - by * x

    def step(x, scale=1.0):
        return np.sum(scale * x * force(x))

    fast, slope = td.jit(step), td.grad(step)
    assert (fast(X), slope(X)[0]) == (-21, -2)
    force.__code__ = (lambda x, by=1.0, *, shift=0.0: shift + by * x).__code__
    assert (fast(X), slope(X)[0]) == (21, 2)
    step.__defaults__ = (2.0,)
    assert fast(X) == 42
    force.__defaults__ = (3.0,)
    assert fast(X) == 126
    force.__kwdefaults__["shift"] = 1.0
    assert fast(X) == 140
    step.__code__ = (lambda y, times=2.0: np.sum(force(y)) * times).__code__
    assert fast(y=X) == 48


@pytest.fixture
def module_of(tmp_path, monkeypatch):
    def imported(text):
        (tmp_path / "edited.py").write_text(text)
        return importlib.import_module("edited"), tmp_path / "edited.py"

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield imported
    del sys.modules["edited"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("x + x", "x - x"), ("x[1:] - x[:1]", "x[:1] - x[1:]"), ("x * len('a')", "x * len('ab')")],
)
def test_an_edited_file_is_not_taken_for_the_function(module_of, old, new):
    module, file = module_of(f"def f(x):\n    return {old}\ng = lambda x: {old}\n")
    file.write_text(file.read_text().replace(old, new))
    for function in (module.f, module.g):
        with pytest.raises(td.Error, match="its file has changed since it was imported"):
            td.jit(function)(X)


def test_a_function_outlives_edits_to_its_file_and_follows_a_reload(module_of):
    module, file = module_of("import tensordojo as td\n@td.jit\ndef f(x):\n    return x + x\n")
    file.write_text("\n\n" + file.read_text().replace("+", "*"))
    same(module.f(X), X + X)
    same(importlib.reload(module).f(X), X * X)


def test_lambdas_on_one_line_are_told_apart():
    for function in (lambda x: x + x, lambda x: x * x):
        same(td.jit(function)(X), function(X))


@td.jit
def energy(x):
    return np.sum(x * x)


def cubes(scale, x):
    return scale * np.sum(x**3)


@dataclass
class Run:
    dt: float
    u: np.ndarray = field(compare=False)

    @td.jit
    def decay(self):
        self.u[:] *= 1 - self.dt


def test_they_can_be_pickled_and_copied():
    slope = td.value_and_grad(cubes, argnums=(1,), memory="1MB", threads=1)
    slope(2.0, X)
    for clone in (lambda each: pickle.loads(pickle.dumps(each)), copy.copy, copy.deepcopy):
        assert clone(energy) is energy
        assert clone(Run.decay) is Run.decay
        value, (gradient,) = clone(slope)(2.0, X)
        assert value == 146
        same(gradient, 6 * X**2)


def test_they_run_in_a_pool_of_fresh_processes(monkeypatch):
    monkeypatch.syspath_prepend(sys.modules[__name__].__file__.removesuffix("test_jit_objects.py"))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(energy, [X, 2 * X]) == [21, 84]
        same(pool.apply(td.grad(energy), [X]), 2 * X)


def test_equal_objects_keep_their_own_arrays_and_none_is_kept_alive():
    runs = [Run(0.5, np.full(3, 2.0 * number)) for number in range(5)]
    for number, run in enumerate(runs):
        run.decay()
        same(run.u, np.full(3, 1.0 * number))
    assert len(Run.decay._versions) == 1
    arrays = [weakref.ref(run.u) for run in runs]
    del run, runs
    gc.collect()
    assert not any(array() is not None for array in arrays)


def scaled(by, x):
    return by * x


@pytest.mark.parametrize(
    "make", [lambda by: lambda x: by * x, lambda by: functools.partial(scaled, by)]
)
def test_new_closures_and_partial_functions_share_one_version(make):
    fast, arrays = td.jit(lambda f, x: f(x)), []
    for number in range(3):
        by = np.full(3, 1.0 * number)
        arrays.append(weakref.ref(by))
        same(fast(make(by), X), number * X)
    del by
    gc.collect()
    assert len(fast._versions) == 1
    assert not any(array() is not None for array in arrays)


class Bag:
    def __init__(self, *items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __iter__(self):
        return iter(self.items)


def test_whatever_is_asked_of_an_object_is_asked_again_at_each_call():
    @td.jit
    def pick(a, b, bag, x):
        return (x + 0 if a is b else x * x if a == b else sum([*bag]) * x if bag else -x), a

    first, second, bag = Run(0.5, X), Run(0.5, X), Bag()
    same(pick(first, first, bag, X)[0], X)
    same(pick(first, second, bag, X)[0], X * X)
    assert pick(second, first, bag, X)[1] is second
    second.dt = 0.25
    same(pick(first, second, bag, X)[0], -X)
    bag.items = (X, X)
    same(pick(first, second, bag, X)[0], 2 * X * X)


def test_only_the_latest_versions_are_kept(monkeypatch):
    monkeypatch.setattr(_jit, "_MOST_VERSIONS", 2)
    fast = td.jit(lambda x, mode: x + x)
    for mode in "abac":
        same(fast(X, mode), 2 * X)
    kept = [
        [each.reading.suits({"x": X, "mode": mode}) for each in fast._versions] for mode in "abc"
    ]
    assert list(map(any, kept)) == [True, False, True]


def curvature(u):
    return u[2:] - 2 * u[1:-1] + u[:-2]


class Rod:
    def __init__(self):
        self.u = np.array([0.0, 0, 0, 1, 0, 0, 0])


class WithProperty(Rod):
    @property
    def bend(self):
        return curvature(self.u)


class WithGetattr(Rod):
    def __getattr__(self, name):
        if name == "bend":
            return curvature(self.u)
        raise AttributeError(name)


class Bend:
    def __get__(self, owner, kind):
        return curvature(owner.u)


class WithDescriptor(Rod):
    bend = Bend()


class WithItem(Rod):
    def __getitem__(self, key):
        return curvature(self.u)

    bend = property(lambda self: self["bend"])


class WithCache(Rod):
    @functools.cached_property
    def bend(self):
        return curvature(self.u)


class Opaque(Rod):
    @property
    def bend(self):
        return np.partition(curvature(self.u), 1)


class InTuple(NamedTuple):
    u: np.ndarray

    @property
    def bend(self):
        return curvature(self.u)


def diffuse(rod):
    for _ in range(10):
        rod.u[1:-1] += 0.2 * rod.bend


@pytest.mark.parametrize(
    "make",
    [WithProperty, WithGetattr, WithDescriptor, WithItem, WithCache, lambda: InTuple(Rod().u)],
)
def test_a_getter_sees_what_the_function_has_changed(make):
    fast = td.jit(diffuse)
    for _ in range(2):
        ours, theirs = make(), make()
        fast(ours)
        diffuse(theirs)
        same(ours.u, theirs.u)


def test_a_getter_that_would_run_too_early_is_refused():
    def doubled_first(rod):
        rod.u[:] *= 2
        return rod.bend * 1

    with pytest.raises(td.Error, match=r"rod\.bend is computed by code that cannot be compiled"):
        td.jit(diffuse)(Opaque())
    with pytest.raises(td.Error, match=r"rod\.bend would be cached after a change in place"):
        td.jit(doubled_first)(WithCache())


def test_a_getter_that_cannot_be_compiled_runs_at_each_call_if_nothing_is_changed():
    fast, rod = td.jit(lambda rod: rod.bend * 2), Opaque()
    for _ in range(2):
        same(fast(rod), 2 * rod.bend)
        rod.u += np.arange(7) ** 2


@pytest.mark.parametrize("is_function", [False, True])
def test_export_replaces_a_file_of_the_users_only_by_force(tmp_path, axpy, is_function):
    export = (lambda *to, **how: energy.export(*to, X, **how)) if is_function else axpy.export
    own = tmp_path / ("energy.c" if is_function else "axpy.c")
    own.write_text("int mine;\n")
    with pytest.raises(td.Error, match=rf"(?s){own.name}.*force=True"):
        export(tmp_path)
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], "int mine;\n")
    assert own in export(tmp_path, force=True)
    assert "mine" not in own.read_text()
