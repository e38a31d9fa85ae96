"""The network: MobileNetV3-Small (Howard et al., 2019) under a light decoder."""

from typing import NamedTuple

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/mobilenetv3_small_100.lamb_in1k"
DECODER_CHANNELS = (64, 48, 24, 16)
"""At strides 32, 16, 8 and 4."""


class BlockShape(NamedTuple):
    expanded: int
    output: int
    stride: int = 1
    squeezed: int = 0
    """The width of the block's gate, if it has one."""


ENCODER = (
    [BlockShape(16, 16, 2, 8)],
    [BlockShape(72, 24, 2), BlockShape(88, 24)],
    [
        BlockShape(96, 40, 2, 24),
        BlockShape(240, 40, 1, 64),
        BlockShape(240, 40, 1, 64),
        BlockShape(120, 48, 1, 32),
        BlockShape(144, 48, 1, 40),
    ],
    [BlockShape(288, 96, 2, 72), BlockShape(576, 96, 1, 144), BlockShape(576, 96, 1, 144)],
)
"""The blocks at strides 4, 8, 16 and 32, from table 2 of the paper.

All kernels are 3 × 3, for speed. The paper's last two levels have 5 × 5.
"""
_STEM_CHANNELS = 16


def convolution(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, activation: type[nn.Module] = nn.Identity
) -> nn.Sequential:
    """With batch normalisation. A wide kernel between equal widths works on each channel alone."""
    groups = inputs if kernel > 1 and inputs == outputs else 1
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation(inplace=True),
    )


class Gate(nn.Module):
    """Weighs each channel by what the whole picture holds."""

    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.squeeze, self.widen = nn.Conv2d(channels, squeezed, 1), nn.Conv2d(squeezed, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(functional.adaptive_avg_pool2d(features, 1)).relu()
        return features * functional.hardsigmoid(self.widen(squeezed))


class Block(nn.Module):
    def __init__(self, inputs: int, shape: BlockShape, activation: type[nn.Module]) -> None:
        super().__init__()
        wide = shape.expanded
        self.residual = shape.stride == 1 and inputs == shape.output
        self.expand = convolution(inputs, wide, activation=activation) if wide != inputs else nn.Identity()
        self.spread = convolution(wide, wide, 3, shape.stride, activation)
        self.gate = Gate(wide, shape.squeezed) if shape.squeezed else nn.Identity()
        self.project = convolution(wide, shape.output)

    def forward(self, features: Tensor) -> Tensor:
        result = self.project(self.gate(self.spread(self.expand(features))))
        return features + result if self.residual else result


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(3, _STEM_CHANNELS, 3, 2, nn.Hardswish)
        self.levels, inputs = nn.ModuleList(), _STEM_CHANNELS
        for shapes, activation in zip(ENCODER, (nn.ReLU, nn.ReLU, nn.Hardswish, nn.Hardswish), strict=True):
            self.levels.append(nn.Sequential())
            for shape in shapes:
                self.levels[-1].append(Block(inputs, shape, activation))
                inputs = shape.output

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """The features of each level, the finest first."""
        features = [self.stem(pictures)]
        for level in self.levels:
            features.append(level(features[-1]))
        return features[1:]

    def load_pretrained(self) -> None:
        """Take the ImageNet weights, whose layers are ours under other names."""
        theirs = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        theirs |= {key: wide[..., 1:4, 1:4] for key, wide in theirs.items() if wide.shape[2:] == (5, 5)}
        gate = ["se.conv_reduce", "se.conv_expand"]
        layers = ["conv_stem", "bn1"]
        layers += [f"blocks.0.0.{name}" for name in ("conv_dw", "bn1", *gate, "conv_pw", "bn2")]
        for block in sorted({key.split(".conv_pwl")[0] for key in theirs if ".conv_pwl" in key}):
            names = ("conv_pw", "bn1", "conv_dw", "bn2", *gate, "conv_pwl", "bn3")
            layers += [f"{block}.{name}" for name in names if f"{block}.{name}.weight" in theirs]
        ours = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
        for layer, name in zip(ours, layers, strict=True):
            layer.load_state_dict({key: theirs[f"{name}.{key}"] for key in layer.state_dict()})
        # Ours takes BGR from 0 to 255. Batch normalisation makes up for the range.
        self.stem[0].weight.data = self.stem[0].weight.data.flip(1)


class Doubling(nn.Module):
    """Doubles the decoder's size, and mixes in the encoder's features of that size."""

    def __init__(self, coarse: int, skipped: int, outputs: int) -> None:
        super().__init__()
        self.reduce, self.skip = convolution(coarse, outputs), convolution(skipped, outputs)
        self.spread = convolution(outputs, outputs, 3, activation=nn.ReLU)
        self.mix = convolution(outputs, outputs, activation=nn.ReLU)

    def forward(self, coarse: Tensor, skipped: Tensor) -> Tensor:
        return self.mix(self.spread((doubled(self.reduce(coarse)) + self.skip(skipped)).relu()))


class Network(nn.Module):
    """From BGR pictures, with sides that 32 divides, to log odds of subject and face at stride 4."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        deepest, *skipped = (level[-1].output for level in reversed(ENCODER))
        top = DECODER_CHANNELS[0]
        self.top, self.gate = convolution(deepest, top, activation=nn.ReLU), Gate(top, top // 2)
        self.doublings = nn.ModuleList(
            map(Doubling, DECODER_CHANNELS, skipped, DECODER_CHANNELS[1:], strict=False)
        )
        self.head = nn.Conv2d(DECODER_CHANNELS[-1], 2, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.decoded(self.encoder(pictures))

    def decoded(self, levels: list[Tensor]) -> Tensor:
        features = self.gate(self.top(levels[-1]))
        for doubling, skipped in zip(self.doublings, levels[-2::-1], strict=True):
            features = doubling(features, skipped)
        return self.head(features)


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")
