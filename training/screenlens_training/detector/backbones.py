"""Backbones with ImageNet weights."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from screenlens.common.errors import Unusable
from screenlens_training.common.layers import PaddedConv
from screenlens_training.detector.network import PIXEL_MEAN, PIXEL_STD, DetectorNetwork

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1) * 255
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1) * 255
_TIMM_NAMES = {
    "first": ("conv1", "bn1"),
    "second": ("conv2", "bn2"),
    "shortcut": ("downsample.0", "downsample.1"),
}


def load_imagenet_weights(model_name: str) -> dict[str, Tensor]:
    """Download a timm model's weights, or read them from the cache.

    Raises:
        Unusable: If the Hugging Face hub cannot provide them.
    """
    try:
        return load_file(hf_hub_download(f"timm/{model_name}", "model.safetensors"))
    except OSError as error:
        raise Unusable(
            f"timm/{model_name} cannot be downloaded from the Hugging Face hub: {error}"
        ) from None


def load_imagenet_backbone(network: DetectorNetwork) -> None:
    """Load ImageNet ResNet-18 weights into `network`, folding the batch normalisation."""
    weights = load_imagenet_weights("resnet18.a1_in1k")

    def load_fused_layer(layer: PaddedConv, conv_name: str, norm_name: str) -> None:
        mean, variance, gain, shift = (
            weights[f"{norm_name}.{field}"]
            for field in ("running_mean", "running_var", "weight", "bias")
        )
        filters, bias = fuse_conv_bn_weights(
            weights[f"{conv_name}.weight"], None, mean, variance, 1e-5, gain, shift
        )
        layer.conv.load_state_dict({"weight": filters, "bias": bias})

    for name, layer in network.stages.named_modules():
        if isinstance(layer, PaddedConv):
            stage, block, part = name.split(".")
            load_fused_layer(
                layer, *(f"layer{int(stage) + 1}.{block}.{suffix}" for suffix in _TIMM_NAMES[part])
            )

    # Fold ImageNet's normalisation into the stem, so that the input's is exact in 8 bits.
    stem_filters = weights["conv1.weight"] / IMAGENET_STD
    weights["bn1.running_mean"] -= (stem_filters * (PIXEL_MEAN - IMAGENET_MEAN)).sum(dim=(1, 2, 3))
    weights["conv1.weight"] = stem_filters * PIXEL_STD
    load_fused_layer(network.stem, "conv1", "bn1")


def load_imagenet_mobilenet() -> nn.Sequential:
    """Build torchvision's MobileNetV3-Large feature layers with timm's ImageNet weights.

    The two libraries name the weights differently, so they are matched by layer order.
    """
    from torchvision import models, ops

    layers: nn.Sequential = models.mobilenet_v3_large(norm_layer=ops.FrozenBatchNorm2d).features
    parts = ("conv_dw", "bn1", "se", "conv_pw", "bn2")
    wide_parts = ("conv_pw", "bn1", "conv_dw", "bn2", "se", "conv_pwl", "bn3")
    fields = ("weight", "bias", "running_mean", "running_var")

    def get_sort_key(key: str) -> tuple[int, ...]:
        *path, field = key.split(".")
        if path[0] != "blocks":
            return -1, path[0] == "bn1", fields.index(field)
        order = {"0": parts, "6": ("conv", "bn1")}.get(path[1], wide_parts)
        position = int(path[1]), int(path[2]), order.index(path[3]), "conv_expand" in path
        return *position, fields.index(field)

    weights = load_imagenet_weights("mobilenetv3_large_100.ra_in1k")
    feature_keys = [
        key
        for key in weights
        if key.startswith(("conv_stem", "bn1", "blocks")) and key.endswith(fields)
    ]
    ordered = (weights[key] for key in sorted(feature_keys, key=get_sort_key))
    layers.load_state_dict(dict(zip(layers.state_dict(), ordered, strict=True)))
    return layers
