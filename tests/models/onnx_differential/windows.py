"""Steps on images and signals."""

import numpy as np

from .draft import Value, require


def _window(draft, x):
    require(x.rank in (3, 4))
    spatial = x.rank - 2
    kernel = [draft.pick(1, 2, 3, 3) for _ in range(spatial)]
    attributes = {"kernel_shape": kernel, "strides": [draft.pick(1, 1, 2, 3) for _ in kernel]}
    if draft.between(0, 3) == 0:
        # Past this, "same" padding is negative, and ONNX Runtime's operators disagree on it.
        require(all(np.subtract(attributes["strides"], kernel) < 2))
        return attributes | {"auto_pad": draft.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    attributes["pads"] = [draft.between(0, length - 1) for length in kernel * 2]
    attributes["dilations"] = [draft.pick(1, 1, 1, 2) for _ in kernel]
    return attributes


def convolve(draft, x):
    attributes, channels = _window(draft, x), x.fixed_extent(1)
    groups = draft.pick(1, 1, channels)
    features = groups * draft.pick(1, 2) if groups > 1 else draft.pick(3, 16)
    filters = draft.weights(features, channels // groups, *attributes["kernel_shape"])
    result = draft.node("Conv", x, filters, draft.weights(features), group=groups, **attributes)
    return Value(result, is_exact=False)


def convolve_back(draft, x):
    attributes = _window(draft, x)
    filters = draft.weights(x.fixed_extent(1), draft.pick(1, 4), *attributes["kernel_shape"])
    return Value(draft.node("ConvTranspose", x, filters, **attributes), is_exact=False)


def pool(draft, x):
    name = draft.pick("MaxPool", "AveragePool", "LpPool")
    attributes = _window(draft, x)
    if "pads" in attributes:
        attributes["ceil_mode"] = draft.pick(0, 1)
    if name == "AveragePool":
        attributes["count_include_pad"] = draft.pick(0, 1)
    return Value(draft.node(name, x, **attributes), is_exact=x.is_exact and name == "MaxPool")


def pool_all(draft, x):
    require(x.rank in (3, 4))
    return Value(draft.node(draft.pick("GlobalAveragePool", "GlobalMaxPool"), x), is_exact=False)


def resize(draft, x):
    require(x.rank == 4)
    mappings = "half_pixel asymmetric align_corners pytorch_half_pixel half_pixel_symmetric"
    attributes = {
        "mode": draft.pick("nearest", "nearest", "linear", "cubic"),
        "coordinate_transformation_mode": draft.pick(*mappings.split()),
        "nearest_mode": draft.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    }
    if draft.pick(False, True):
        scales = [1, 1, *(draft.pick(1, 2, 3, 0.5, 1.5, 0.7, 1 / 3, 2.1) for _ in range(2))]
        operands = [draft.constant(np.float32(scales))]
    else:
        image = draft.integers(draft.between(1, 62), draft.between(1, 20))
        operands = ["", draft.node("Concat", draft.node("Shape", x, end=2), image, axis=0)]
    return Value(draft.node("Resize", x, "", *operands, **attributes), is_exact=False)


STEPS = [convolve, convolve, convolve_back, pool, pool, pool_all, resize, resize]
