"""Checkpoints to ONNX files, and back to torch for further training."""

import io
import warnings
from collections import OrderedDict
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from safetensors.torch import load_file
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.model import INPUT
from ocrmypdf_docrestore.training.blocks import Network
from ocrmypdf_docrestore.training.trainer import NETWORKS
from ocrmypdf_docrestore.training.triage import Encoder

OPSET = 17
HALF_SUFFIX = ".half"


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
            nn.Sequential(OrderedDict(network=network)).cpu().eval(),
            (torch.ones(1, 4, network.side, network.side),),
            stream,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=network.outputs,
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    _halve_kernels(model.graph)
    onnx.save(model, path)


def read_weights(path: Path) -> dict[str, Tensor]:
    """The state of a network that `export` wrote, or the triage encoder's from a ResNet-18 of timm's."""
    if path.suffix == ".safetensors":
        resnet = load_file(path)
        return {f"pretrained.{name}": resnet[name] for name in Encoder().state_dict()}
    graph = onnx.load(path).graph
    arrays = {t.name.removesuffix(HALF_SUFFIX): numpy_helper.to_array(t) for t in graph.initializer}
    for node in graph.node:  # the exporter stores equal tensors once
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    return {name.removeprefix("network."): torch.tensor(array).float() for name, array in arrays.items()}
