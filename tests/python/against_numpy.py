"""Compares a compiled function with the function itself."""

import copy

import numpy as np

import tensordojo as td


def assert_same(found, expected):
    if isinstance(expected, tuple | list):
        assert isinstance(found, list) == isinstance(expected, list)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif expected is None:
        assert found is None
    else:
        is_single = np.asarray(expected).dtype in (np.float32, np.complex64)
        floor = 1e-6 if is_single else 1e-12
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=floor, strict=True)


def assert_does_the_same(function, *calls):
    """In what it returns, and in what it leaves in each call's arguments."""
    fast = td.jit(function, threads=1)
    for arguments in calls:
        ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
        assert_same(fast(*ours), function(*theirs))
        assert_same(ours, theirs)


def differences(function, x, *others, step=1e-6):
    """The gradient in x. That in a complex number is d/dreal + i d/dimag."""
    slopes = np.zeros_like(x)
    for at in np.ndindex(x.shape):
        for way in (1, 1j) if np.iscomplexobj(x) else (1,):
            move = np.zeros_like(x)
            move[at] = way * step
            slopes[at] += (
                way * (function(x + move, *others) - function(x - move, *others)) / (2 * step)
            )
    return slopes
