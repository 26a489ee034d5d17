"""Trace a stable step into one ONNX graph."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import TensorProto, compose, helper
from torch import Tensor, nn

from stable_motion.learn.guard import StableStep


def graph_of(step: StableStep) -> bytes:
    """The shrink is seldom needed, so it lies in a branch that runs only if some state needs it."""
    x = torch.ones(2, step.box.shape[1]).double()
    given = {"x": x, "dt": x.new_ones(1), "z": x.new_ones(2, step.field.variation_size)}
    if not step.proved:
        return trace(step, step.propose, given, ["x_next", "v"]).SerializeToString()
    made = ["proposed", "v", "fine"]
    model = trace(step, step.check, given, made)
    known = {"x": x, "dt": given["dt"]} | dict(zip(made, step.check(*given.values()), strict=True))
    known["fine"] = torch.zeros_like(known["fine"])
    mend = trace(step, step.mend, known, ["mended"]).graph
    mend = compose.add_prefix_graph(mend, "mend/", rename_inputs=False)
    del mend.input[:]  # a branch reads them from the graph around it

    def states(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["n", x.shape[1]])

    node, graph = helper.make_node, model.graph
    keep = helper.make_graph(
        [node("Identity", ["proposed"], ["kept"])], "keep", [], [states("kept")]
    )
    graph.node.extend(
        [
            node("Cast", ["fine"], ["flags"], to=TensorProto.INT32),
            node("ReduceMin", ["flags"], ["least"], keepdims=0),
            node("Cast", ["least"], ["all_fine"], to=TensorProto.BOOL),
            node("If", ["all_fine"], ["x_next"], then_branch=keep, else_branch=mend),
        ]
    )
    graph.output[0].CopyFrom(states("x_next"))
    del graph.output[2]
    return model.SerializeToString()


class _Call(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self.forward = owner, function


def trace(
    owner: nn.Module, function: Callable[..., Any], inputs: dict[str, Tensor], outputs: list[str]
) -> onnx.ModelProto:
    """The tracing exporter takes 0.2 s, where the one built on torch.export takes several."""
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # literals are meant as constants
        torch.onnx.export(
            _Call(owner, function).eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "n"} for name in (*inputs, *outputs) if name != "dt"},
        )
    return onnx.load_from_string(graph.getvalue())
