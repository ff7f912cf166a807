"""Steps that sum or search along axes."""

import numpy as np
from onnx import TensorProto

from .draft import Value, require


def reduce(draft, x):
    names = "Sum Mean Max Min L1 L2 SumSquare LogSumExp"
    name = draft.pick(*names.split())
    axes = {draft.axis_of(x) % x.rank for _ in range(draft.pick(1, 1, 2))}
    result = draft.node(f"Reduce{name}", x, draft.integers(*axes), keepdims=draft.pick(0, 1))
    return Value(result, is_exact=x.is_exact and name in ("Max", "Min"))


def search(draft, x):
    require(x.is_exact)
    attributes = {"keepdims": draft.pick(0, 1), "select_last_index": draft.pick(0, 1)}
    places = draft.node(draft.pick("ArgMax", "ArgMin"), x, axis=draft.axis_of(x), **attributes)
    return Value(draft.node("Cast", places, to=TensorProto.FLOAT))


def top(draft, x):
    require(x.is_exact)
    attributes = {"axis": draft.axis_of(x), "largest": draft.pick(0, 1)}
    draft.node("TopK", x, draft.integers(draft.between(1, 3)), outputs=2, **attributes)
    return Value(draft.node("Cast", draft.pick(*draft.nodes[-1].output), to=TensorProto.FLOAT))


def running_sum(draft, x):
    attributes = {"exclusive": draft.pick(0, 1), "reverse": draft.pick(0, 1)}
    axis = draft.constant(np.int64(draft.axis_of(x)))
    return Value(draft.node("CumSum", x, axis, **attributes), is_exact=False)


def softmax(draft, x):
    name = draft.pick("Softmax", "LogSoftmax")
    return Value(draft.node(name, x, axis=draft.axis_of(x)), is_exact=False)


def normalise(draft, x):
    require(x.rank >= 2)
    name = draft.pick("Layer", "Instance", "Batch")
    count = x.fixed_extent(-1 if name == "Layer" else 1)
    operands = [draft.weights(count), draft.weights(count)]
    if name == "Batch":
        operands += [draft.weights(count), draft.constant(np.abs(draft.quarters(count)))]
    return Value(draft.node(f"{name}Normalization", x, *operands, epsilon=0.1), is_exact=False)


def linear(draft, x):
    require(x.rank)
    terms, features = x.fixed_extent(-1), draft.pick(1, 5, 16, 35)
    if x.rank == 2 and draft.pick(False, True):
        operands = draft.weights(features, terms), draft.weights(draft.pick(1, features))
        return Value(
            draft.node("Gemm", x, *operands, transB=1, alpha=0.3, beta=2.0), is_exact=False
        )
    right = draft.pick(draft.weights(terms, features), draft.new_input([terms, "C"]))
    return Value(draft.node("MatMul", x, right), is_exact=False)


def einsum(draft, x):
    equations = "...i,...i->...", "...ij,...kj->...ik", "...ij,...ik->...jk", "...i,...j->...ij"
    return Value(draft.node("Einsum", x, x, equation=draft.pick(*equations)), is_exact=False)


def attention(draft, x):
    require(x.rank >= 2)
    turned = draft.node("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    scores = draft.node("MatMul", x, draft.node("Mul", turned, draft.constant(np.float32(0.02))))
    if draft.pick(False, True):
        ones = draft.node("Expand", draft.constant(np.True_), draft.node("Shape", scores))
        seen = draft.node("Trilu", ones, upper=0)
        scores = draft.node("Where", seen, scores, draft.constant(np.float32(-np.inf)))
    return Value(draft.node("MatMul", draft.node("Softmax", scores), x), is_exact=False)


def recurrence(draft, x):
    require(x.rank == 3)
    name, gates = draft.pick(("LSTM", 4), ("GRU", 3), ("RNN", 1))
    direction, width = draft.pick("forward", "reverse", "bidirectional"), draft.pick(3, 8)
    ways = 2 if direction == "bidirectional" else 1
    operands = [draft.weights(ways, gates * width, each) for each in (x.fixed_extent(2), width)]
    operands.append(draft.weights(ways, 2 * gates * width))
    attributes = {"linear_before_reset": draft.pick(0, 1)} if name == "GRU" else {}
    draft.node(name, x, *operands, outputs=2, direction=direction, hidden_size=width, **attributes)
    return Value(draft.pick(*draft.nodes[-1].output), is_exact=False)


STEPS = [reduce, reduce, search, top, running_sum, softmax, normalise, linear, linear, einsum]
STEPS += [attention, recurrence]
