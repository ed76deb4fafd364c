"""Checkpoints to ONNX files, and back to torch for further training."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.model import INPUT, OUTPUTS
from ocrmypdf_docrestore.dewarp.views import VIEW_SIDE
from ocrmypdf_docrestore.training import blocks
from ocrmypdf_docrestore.training.trainer import NETWORKS, Network

EXPORTED_GRID_SIDE = 128  # points, as in both papers
OPSET = 17
HALF_SUFFIX = ".half"


class Exported(nn.Module):
    """A network with the outputs that `dewarp.model` reads."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grid, mask, subject = self.network(view)
        return blocks.resized(grid, EXPORTED_GRID_SIDE), mask.sigmoid(), subject.softmax(dim=1)


def load_checkpoint(path: Path) -> Network:
    state = torch.load(path, map_location="cpu")
    network = NETWORKS[state["name"]]()
    network.load_state_dict(state["network"])
    return network


def _halve_kernels(graph: onnx.GraphProto) -> None:
    """Store kernels in 16 bits. ONNX Runtime widens them once, when it loads the file."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 4:
            name = tensor.name
            halved = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, name + HALF_SUFFIX))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def export(network: Network, path: Path) -> None:
    """Write the network with its layers unfused and named, so that `read_weights` can recover them."""
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracer's notes on fixed sizes, which are intended
        torch.onnx.export(
            Exported(network).eval(),
            (torch.ones(1, 4, VIEW_SIDE, VIEW_SIDE),),
            stream,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=OUTPUTS,
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    _halve_kernels(model.graph)
    onnx.save(model, path)


def read_weights(path: Path) -> dict[str, Tensor]:
    """The state of the torch network that `export` wrote to this file."""
    graph = onnx.load(path).graph
    arrays = {t.name.removesuffix(HALF_SUFFIX): numpy_helper.to_array(t) for t in graph.initializer}
    for node in graph.node:  # the exporter stores equal tensors once
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    return {name.removeprefix("network."): torch.tensor(array).float() for name, array in arrays.items()}
