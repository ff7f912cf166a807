"""Which of PyTorch's decompositions bring its operators down to those that Dojo reads."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.nn import functional

from tensordojo import _core
from tensordojo._torch.random import bernoulli, dropout

aten = torch.ops.aten

# Beyond those of PyTorch's core set.
_MORE = """
    _adaptive_avg_pool2d _batch_norm_no_update _batch_norm_with_update_functional
    _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training aminmax batch_norm_backward elu grid_sampler_2d hardtanh
    leaky_relu linalg_vector_norm native_batch_norm native_batch_norm_backward native_group_norm
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d upsample_bicubic2d upsample_bilinear2d upsample_linear1d
    upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d
""".split()
# An optimiser's operators on lists, each of which is this one on every element.
_FOR_EACH = """
    abs add addcdiv addcmul clamp_max clamp_min div exp lerp log maximum minimum mul neg pow
    reciprocal rsqrt sign sqrt sub
""".split()


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    table = dict(core_aten_decompositions())
    table |= get_decompositions([getattr(aten, name) for name in _MORE if hasattr(aten, name)])
    whole = set(_core.aten_operators())
    table = {
        overload: rule
        for overload, rule in table.items()
        if overload.overloadpacket.__name__ not in whole
    }
    for name in _FOR_EACH:
        packet = getattr(aten, f"_foreach_{name}")
        for overload in (getattr(packet, each) for each in packet.overloads() if "out" not in each):
            table[overload] = functools.partial(_for_each, name)
    table[aten.bernoulli.p] = bernoulli
    table[aten.native_dropout.default] = dropout
    table[aten._native_multi_head_attention.default] = _multi_head_attention
    table[aten._transformer_encoder_layer_fwd.default] = _encoder_layer
    return table


def _for_each(name: str, *operands: Any, **keywords: Any) -> Any:
    count = len(next(each for each in operands if isinstance(each, list | tuple)))
    has_factor = name.startswith("addc") and len(operands) == 4
    if has_factor and isinstance(operands[3], torch.Tensor):
        return NotImplemented
    rule = getattr(torch, {"maximum": "clamp_min", "minimum": "clamp_max"}.get(name, name))
    results = []
    for place in range(count):
        own = [each[place] if isinstance(each, list | tuple) else each for each in operands]
        results.append(rule(*own[:3], value=own[3]) if has_factor else rule(*own, **keywords))
    return results


def _attention_weights(queries: Any, keys: Any, mask: Any, mask_type: int | None) -> Any:
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.transpose(-1, -2)
    if mask is not None:
        hidden = mask.bool()[:, None, None, :] if mask_type == 1 else mask.bool()
        scores = scores.masked_fill(hidden, -torch.inf)
    return scores.softmax(-1)


def _multi_head_attention(
    query: Any,
    key: Any,
    value: Any,
    width: int,
    heads: int,
    weight: Any,
    bias: Any,
    out_weight: Any,
    out_bias: Any,
    mask: Any = None,
    need_weights: bool = True,
    averages: bool = True,
    mask_type: int | None = None,
) -> Any:
    """The fast path of `nn.MultiheadAttention`, which has no decomposition."""
    if query.is_nested or (mask is not None and mask_type is None):
        return NotImplemented
    queries, keys, values = (
        functional.linear(x, own, shift).unflatten(-1, (heads, width // heads)).transpose(1, 2)
        for x, own, shift in zip((query, key, value), weight.chunk(3), bias.chunk(3), strict=True)
    )
    if mask is None and not need_weights:
        mixed = aten._scaled_dot_product_flash_attention_for_cpu(queries, keys, values)[0]
        shown = None
    else:
        weights = _attention_weights(queries, keys, mask, mask_type)
        mixed = weights @ values
        shown = (weights.mean(1) if averages else weights) if need_weights else None
    return functional.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias), shown


def _encoder_layer(x: Any, width: int, heads: int, *rest: Any) -> Any:
    """Likewise of `nn.TransformerEncoderLayer`."""
    weight, bias, out_weight, out_bias, uses_gelu, norms_first, epsilon = rest[:7]
    first_norm, second_norm, up, down = (rest[at : at + 2] for at in (7, 9, 11, 13))
    mask, mask_type = (*rest[15:], None, None)[:2]
    if x.is_nested or (mask is not None and mask_type is None):
        return NotImplemented

    def attended(h: Any) -> Any:
        return _multi_head_attention(
            h, h, h, width, heads, weight, bias, out_weight, out_bias, mask, False, True, mask_type
        )[0]

    def fed_forward(h: Any) -> Any:
        activation = functional.gelu if uses_gelu else functional.relu
        return functional.linear(activation(functional.linear(h, *up)), *down)

    for step, norm in ((attended, first_norm), (fed_forward, second_norm)):
        if norms_first:
            x = x + step(functional.layer_norm(x, (width,), *norm, epsilon))
        else:
            x = functional.layer_norm(x + step(x), (width,), *norm, epsilon)
    return x
