"""Writing the network as an ONNX file that `cv2.dnn` reads, from OpenCV 4.10 on."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from training.model import Network, WithFeatures


def export(network: Network, path: Path) -> None:
    written = io.BytesIO()
    torch.onnx.export(
        WithFeatures(network).eval(),
        (torch.zeros(1, 3, 160, 192),),
        written,
        dynamo=False,
        opset_version=14,
        input_names=["picture"],
        output_names=["log_odds", "features_8", "features_16", "features_32"],
        dynamic_axes={"picture": {2: "height", 3: "width"}},
    )
    model = onnx.load_from_string(written.getvalue())
    _halve_weights(model.graph)
    onnx.checker.check_model(model)
    onnx.save(model, path)


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store kernels in 16 bits. They are widened once, when the file is read."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 4:
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), stored))
            graph.node.insert(0, helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))
