"""Writing the network's file: each convolution's weights and biases, by its name in the model."""

from pathlib import Path

import numpy as np
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from training.model import Network


def export(network: Network, path: Path) -> None:
    """Batch normalisation is folded in, and weights take 16 bits."""
    arrays = {}
    for name, layer in network.eval().named_modules():
        if isinstance(layer, nn.Conv2d):
            if name.endswith(".0"):  # The first part of a `convolution`.
                name = name.removesuffix(".0")
                layer = fuse_conv_bn_eval(layer, network.get_submodule(name)[1])
            arrays[f"{name}.weights"] = layer.weight.detach().half().contiguous().numpy()
            arrays[f"{name}.biases"] = layer.bias.detach().numpy()
    with path.open("wb") as file:
        np.savez(file, **arrays)
