"""Chooses what a forward pass saves for the backward one, and how that lies in memory."""

from typing import Any

import torch
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule, Node
from torch.utils.checkpoint import CheckpointPolicy

from tensordojo._torch.nodes import hint_of, memory_order, traced

aten = torch.ops.aten

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
# Fewer fill no vector, so Dojo leaves them where they are.
_FEWEST_CHANNELS = 8


def split_passes(joint: GraphModule, inputs: Any, **keywords: Any) -> tuple[GraphModule, ...]:
    """Convolutions are computed with their channels last, and what they save stays so."""
    # With its key at hand, a checkpoint computes a mask again and needs no generator's state.
    for key in joint.graph.find_nodes(op="call_function", target=torch.ops.dojo.draw_key.default):
        key.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    # PyTorch would take two draws of random numbers for one. Dojo joins equal formulas itself.
    with torch._functorch.config.patch(cse=False):
        forward, backward = min_cut_rematerialization_partition(joint, inputs, **keywords)
    output, returned = forward.graph.output_node(), keywords["num_fwd_outputs"]
    results, images = list(output.args[0]), _images_in(forward)
    taken = {node.name: node for node in backward.graph.find_nodes(op="placeholder")}
    for place, saved in enumerate(results[returned:], returned):
        if saved in images and saved.name in taken and saved not in results[:returned]:
            results[place] = _copied(saved, output, _CHANNELS_LAST[traced(saved).dim()])
            _restore(taken[saved.name], traced(results[place]))
    output.args = (tuple(results),)
    forward.recompile()
    backward.recompile()
    return forward, backward


def _images_in(module: GraphModule) -> set[Node]:
    """The results of convolutions, and the like tensors that come of them."""
    reached: set[Node] = set()
    for node in module.graph.nodes:
        follows = node.target is aten.convolution.default or reached & set(node.all_input_nodes)
        if follows and (isinstance(traced(node), tuple | list) or _is_image(traced(node))):
            reached.add(node)
    return {node for node in reached if _is_image(traced(node))}


def _is_image(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or value.dim() not in _CHANNELS_LAST:
        return False
    if any(isinstance(each, torch.SymInt) and each.node.hint is None for each in value.shape):
        return False
    is_row_major = memory_order(value) == list(range(value.dim()))
    return is_row_major and hint_of(value.shape[1]) >= _FEWEST_CHANNELS


def _copied(node: Node, before: Node, memory_format: Any) -> Node:
    with node.graph.inserting_before(before):
        copy = node.graph.call_function(
            aten.clone.default, (node,), {"memory_format": memory_format}
        )
    copy.meta["val"] = traced(node).clone(memory_format=memory_format)
    return copy


def _restore(placeholder: Node, value: Any) -> None:
    """Its users get the order that they were traced with. Within a library that costs no copy."""
    first = next(node for node in placeholder.graph.nodes if node.op != "placeholder")
    copy = _copied(placeholder, first, torch.contiguous_format)
    placeholder.replace_all_uses_with(copy, lambda user: user is not copy)
    placeholder.meta["val"] = value
