"""A graph that grows one step at a time. ONNX Runtime says which steps are valid."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime
from onnx import helper

OPSET = 21
SIZES = "ABC"
# Each graph is called at this many values of its sizes.
CALLS = 3
MOST_ELEMENTS = 200_000


class UnsuitableError(Exception):
    """The step cannot be made on this value."""


def require(condition):
    if not condition:
        raise UnsuitableError


@dataclass
class Value:
    name: str
    # What ONNX Runtime gives at each call.
    samples: list = field(default_factory=list)
    # No right implementation rounds it in another way, so a step function may follow.
    is_exact: bool = True

    @property
    def rank(self):
        return self.samples[0].ndim

    @property
    def dtype(self):
        return self.samples[0].dtype

    def extents(self, axis):
        return tuple(each.shape[axis] for each in self.samples)

    def fixed_extent(self, axis):
        require(len(set(self.extents(axis))) == 1)
        return self.extents(axis)[0]

    def is_tame(self):
        return all(each.size and np.abs(each.astype(float)).max() < 1e3 for each in self.samples)


class Draft:
    def __init__(self, random):
        self.random = random
        self.values, self.nodes, self.initializers, self.inputs = [], [], [], []
        self._feeds = [{} for _ in range(CALLS)]
        self._numbers = itertools.count()
        self._sizes = {name: self._open_extents() for name in SIZES}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def axis_of(self, value):
        require(value.rank)
        return self.between(-value.rank, value.rank - 1)

    def quarters(self, *shape):
        """Their sums and products are exact, and many are equal."""
        return (self.random.integers(-12, 13, shape) / 4).astype(np.float32)

    def weights(self, *shape):
        return self.constant(self.quarters(*shape) / 8)

    def constant(self, array):
        name = f"c{next(self._numbers)}"
        self.initializers.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def integers(self, *numbers):
        return self.constant(np.array(numbers, np.int64))

    def new_input(self, dimensions):
        """Each dimension is a number, or the name of a size."""
        value = Value(f"x{next(self._numbers)}")
        for call, feed in enumerate(self._feeds):
            shape = [
                self._sizes[each][call] if each in self._sizes else each for each in dimensions
            ]
            value.samples.append(feed.setdefault(value.name, self.quarters(*shape)))
        self.inputs.append(helper.make_tensor_value_info(value.name, 1, dimensions))
        return value

    def dimension_like(self, value, axis):
        extents = value.extents(axis)
        named = [name for name, own in self._sizes.items() if own == extents]
        return named[0] if named else value.fixed_extent(axis)

    def node(self, operator, *inputs, outputs=1, **attributes):
        """Returns the name of its first output."""
        names = [f"t{next(self._numbers)}" for _ in range(outputs)]
        operands = [each.name if isinstance(each, Value) else each for each in inputs]
        self.nodes.append(helper.make_node(operator, operands, names, **attributes))
        return names[0]

    def attempt(self, step, operand):
        """Keeps the step's nodes if ONNX Runtime can run them at every call."""
        lists = self.nodes, self.initializers, self.inputs
        lengths = [len(each) for each in lists]
        try:
            value = step(self, operand)
            value.samples = [results[0] for results in self._run([value.name])]
            require(max(each.size for each in value.samples) <= MOST_ELEMENTS and value.rank <= 5)
            # A layer that is NaN on all inputs cannot be checked.
            require(any(np.isfinite(each).any() for each in value.samples))
        except UnsuitableError:
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            return False
        self.values.append(value)
        return True

    def feeds(self):
        return [{each.name: feed[each.name] for each in self.inputs} for feed in self._feeds]

    def model(self, outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "drawn", self.inputs, results, self.initializers)
        return helper.make_model(
            graph, ir_version=10, opset_imports=[helper.make_opsetid("", OPSET)]
        )

    def _open_extents(self):
        small = self.pick(1, 1, 2, 3)
        return self.between(4, 12), self.pick(15, 16, 17, 23, 33), self.pick(small, small, 5)

    def _run(self, outputs):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            session = onnxruntime.InferenceSession(self.model(outputs).SerializeToString(), options)
            return [session.run(None, feed) for feed in self.feeds()]
        except Exception as error:  # Its errors have no common base.
            raise UnsuitableError from error
