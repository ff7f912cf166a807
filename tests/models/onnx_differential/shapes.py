"""Steps that move elements."""

import numpy as np
from onnx import TensorProto

from .draft import Value, require

_LONGEST = np.iinfo(np.int64).max


def _extent(draft, x, axis):
    return draft.node("Gather", draft.node("Shape", x), draft.integers(axis))


def transpose(draft, x):
    require(x.rank > 1)
    return draft.node("Transpose", x, perm=draft.random.permutation(x.rank).tolist())


def reshape(draft, x):
    require(x.rank)
    kept = [0] * draft.between(0, x.rank - 1)
    return draft.node("Reshape", x, draft.integers(*kept, *draft.pick([-1], [-1, 2], [2, -1])))


def flatten(draft, x):
    return draft.node("Flatten", x, axis=draft.axis_of(x))


def squeeze(draft, x):
    return draft.node(draft.pick("Squeeze", "Unsqueeze"), x, draft.integers(draft.axis_of(x)))


def concat(draft, x):
    axis = draft.axis_of(x)
    dimensions = [draft.dimension_like(x, each) for each in range(x.rank)]
    dimensions[axis] = draft.pick(1, 3, "C")
    parts = [x, draft.new_input(dimensions), *draft.pick([], [x])]
    return draft.node("Concat", *draft.pick(parts, parts[::-1]), axis=axis)


def split(draft, x):
    count = draft.pick(2, 3)
    draft.node("Split", x, outputs=count, axis=draft.axis_of(x), num_outputs=count)
    return draft.pick(*draft.nodes[-1].output)


def slice_(draft, x):
    axis = draft.axis_of(x)

    def bound(*extremes):
        if draft.between(0, 3) == 0:
            return draft.node("Sub", _extent(draft, x, axis), draft.integers(draft.between(0, 3)))
        return draft.integers(draft.pick(draft.between(-6, 6), *extremes))

    step = draft.pick(1, 1, 2, 3, -1, -2)
    bounds = (bound(0), bound(_LONGEST)) if step > 0 else (bound(-1), bound(-_LONGEST))
    return draft.node("Slice", x, *bounds, draft.integers(axis), draft.integers(step))


def gather(draft, x):
    axis = draft.axis_of(x)
    shortest = min(x.extents(axis))
    places = draft.random.integers(-shortest, shortest, draft.pick((), (3,), (2, 2)))
    return draft.node("Gather", x, draft.constant(np.int64(places)), axis=axis)


def pad(draft, x):
    require(x.rank)
    mode = draft.pick("constant", "constant", "edge", "reflect", "wrap")
    low = -1 if mode == "constant" else 0
    pads = draft.integers(*(draft.pick(0, draft.between(low, 2)) for _ in range(2 * x.rank)))
    return draft.node("Pad", x, pads, draft.constant(draft.quarters()), mode=mode)


def tile(draft, x):
    require(x.rank)
    return draft.node("Tile", x, draft.integers(*(draft.pick(1, 1, 2, 3) for _ in range(x.rank))))


def expand(draft, x):
    other = draft.pick(*draft.values)
    shape = draft.pick(draft.node("Shape", other), draft.integers(2, *[1] * x.rank))
    return draft.node("Expand", x, shape)


def triangle(draft, x):
    return draft.node(
        "Trilu", x, draft.constant(np.int64(draft.between(-2, 2))), upper=draft.pick(0, 1)
    )


def pixels(draft, x):
    if draft.pick(False, True):
        return draft.node("SpaceToDepth", x, blocksize=2)
    return draft.node("DepthToSpace", x, blocksize=2, mode=draft.pick("DCR", "CRD"))


def positions(draft, x):
    require(x.rank)
    length = draft.node("Squeeze", _extent(draft, x, -1))
    start, step = (draft.constant(np.int64(each)) for each in (0, 1))
    places = draft.node("Cast", draft.node("Range", start, length, step), to=TensorProto.FLOAT)
    return draft.node("Add", x, places)


def _exact(step):
    def keeps_exactness(draft, x):
        return Value(step(draft, x), is_exact=x.is_exact)

    return keeps_exactness


STEPS = [transpose, reshape, flatten, squeeze, concat, split, slice_, slice_, gather, pad, tile]
STEPS = [_exact(step) for step in [*STEPS, expand, triangle, pixels, positions]]
