"""Published baselines built with torchvision: VINS's SSD-MobileNet and DrawnUI's Faster R-CNN."""

import io
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torchvision import models
from torchvision.models._utils import IntermediateLayerGetter
from torchvision.models.detection import FasterRCNN, ssd, ssdlite
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FrozenBatchNorm2d, MultiScaleRoIAlign

from screenlens_training.common import onnx_io
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.detector.backbones import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    load_imagenet_mobilenet,
    load_imagenet_weights,
)
from screenlens_training.detector.box_priors import compute_anchor_shapes
from screenlens_training.detector.dataloader import DetectorDataLoader
from screenlens_training.detector.network import to_greyscale

_DEFAULT_ANCHOR_SIZES = ((16, 32), (64, 128), (256, 512))
_DEFAULT_ANCHOR_RATIOS = (0.5, 1.0, 2.0)
_MAX_CANDIDATES = 1000


class BaselineDetector(nn.Module):
    """A torchvision detector that takes uint8 images (batch, height, width, 3) without resizing."""

    def __init__(self, loader: DetectorDataLoader) -> None:
        super().__init__()
        self.config = loader.config
        sizes, ratios = (
            compute_anchor_shapes(loader.examples)
            if self.config.box_shapes
            else (_DEFAULT_ANCHOR_SIZES, _DEFAULT_ANCHOR_RATIOS)
        )
        anchors = AnchorGenerator(sizes, (ratios,) * len(sizes))
        build = (
            _build_ssd_mobilenet
            if self.config.architecture == "ssd-mobilenet"
            else _build_faster_rcnn
        )
        # Class 0 is the background.
        self.model = build(len(loader.kinds) + 1, anchors)

    def forward(self, image_batch: Tensor, targets: list[dict[str, Tensor]] | None = None) -> Any:
        """Return the loss if `targets` is set, otherwise one image's boxes, scores and kinds."""
        pixels = to_greyscale(image_batch) if self.config.greyscale else image_batch.float()
        inputs = (pixels.permute(0, 3, 1, 2) - IMAGENET_MEAN.to(pixels)) / IMAGENET_STD.to(pixels)
        images = ImageList(inputs, [(inputs.shape[2], inputs.shape[3])] * len(inputs))
        with use_mixed_precision(image_batch.device, self.training):
            features = self.model.backbone(inputs)
        features = {name: maps.float() for name, maps in features.items()}
        forward_head = (
            self._forward_one_stage if isinstance(self.model, ssd.SSD) else self._forward_two_stage
        )
        return forward_head(images, features, targets)

    def _forward_one_stage(
        self, images: ImageList, features: dict[str, Tensor], targets: Any
    ) -> Any:
        model, levels = self.model, list(features.values())
        outputs, anchors = model.head(levels), model.anchor_generator(images, levels)
        if targets is not None:
            matches = [
                model.proposal_matcher(ssd.box_ops.box_iou(target["boxes"], image_anchors))
                if len(target["boxes"])
                else torch.full_like(image_anchors[:, 0], -1, dtype=torch.int64)
                for target, image_anchors in zip(targets, anchors, strict=True)
            ]
            return sum(model.compute_loss(targets, outputs, anchors, matches).values())
        # The service applies NMS. Padding gives topk enough candidates on a very small image.
        probabilities, kinds = outputs["cls_logits"][0].softmax(dim=1)[:, 1:].max(dim=1)
        scores, best = nn.functional.pad(probabilities, (0, _MAX_CANDIDATES)).topk(_MAX_CANDIDATES)
        best = best * (scores > 0)
        boxes = model.box_coder.decode_single(outputs["bbox_regression"][0][best], anchors[0][best])
        return boxes, scores, kinds[best].int()

    def _forward_two_stage(
        self, images: ImageList, features: dict[str, Tensor], targets: Any
    ) -> Any:
        proposals, proposal_losses = self.model.rpn(images, features, targets)
        heads = self.model.roi_heads
        if targets is not None:
            _, head_losses = heads(features, proposals, images.image_sizes, targets)
            return sum((proposal_losses | head_losses).values())
        # Skip torchvision's post-processing: if it keeps no box, OpenVINO returns garbage.
        pooled = heads.box_roi_pool(features, proposals, images.image_sizes)
        logits, shifts = heads.box_predictor(heads.box_head(pooled))
        boxes = heads.box_coder.decode(shifts, proposals)[:, 1:]
        scores = logits.softmax(dim=1)[:, 1:]
        kinds = torch.ones_like(scores).cumsum(dim=1).int() - 1
        return boxes.reshape(-1, 4), scores.flatten(), kinds.flatten()


def _build_ssd_mobilenet(class_count: int, anchor_generator: AnchorGenerator) -> Any:
    backbone = IntermediateLayerGetter(
        load_imagenet_mobilenet(), {"6": "fine", "12": "middle", "16": "coarse"}
    )
    backbone.out_channels = [40, 112, 960]
    counts = anchor_generator.num_anchors_per_location()
    head = ssdlite.SSDLiteHead(backbone.out_channels, counts, class_count, FrozenBatchNorm2d)
    return ssd.SSD(backbone, anchor_generator, (320, 320), class_count, head=head)


def _build_faster_rcnn(class_count: int, anchor_generator: AnchorGenerator) -> Any:
    resnet = models.resnet50(norm_layer=FrozenBatchNorm2d)
    resnet.load_state_dict(load_imagenet_weights("resnet50.a1_in1k"))
    for early in (resnet.conv1, resnet.layer1):
        early.requires_grad_(False)
    levels = {"layer2": "fine", "layer3": "middle", "layer4": "coarse"}
    backbone = BackboneWithFPN(resnet, levels, [512, 1024, 2048], 128)
    backbone.fpn.extra_blocks = None
    return FasterRCNN(
        backbone,
        class_count,
        rpn_anchor_generator=anchor_generator,
        rpn_post_nms_top_n_test=500,
        box_roi_pool=MultiScaleRoIAlign(list(levels.values()), 7, 2),
        box_batch_size_per_image=128,
    )


def train_baseline_detector(
    network: BaselineDetector, loader: DetectorDataLoader, schedule: TrainingSchedule
) -> None:
    """Train `network` in place, then move it to the CPU."""
    device = get_training_device()

    def compute_batch_loss(rng: Generator) -> Tensor:
        # Faster R-CNN samples its proposals with torch's own generator.
        torch.manual_seed(int(rng.integers(2**31)))
        losses = []
        for batch in loader.sample_batches(rng):
            targets = [
                {
                    "boxes": torch.from_numpy(labels.boxes).to(device),
                    "labels": torch.from_numpy(labels.kinds + 1).to(device),
                }
                for labels in batch.labels
            ]
            losses.append(network(torch.from_numpy(batch.images).to(device), targets))
        return torch.stack(losses).mean()

    fit_network(network.to(device), compute_batch_loss, schedule)
    network.cpu()


def export_baseline_detector(
    network: BaselineDetector, loader: DetectorDataLoader, path: Path
) -> None:
    """Write a float32 ONNX model with the tracing exporter, the only one torchvision supports."""
    styles = {example.screen.style for example in loader.examples}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(loader.examples[0].read_resized_image()[None, :320, :256].copy()),),
            file,  # type: ignore[arg-type]
            input_names=["pictures"],
            output_names=["boxes", "scores", "kinds"],
            dynamic_axes={"pictures": {1: "rows", 2: "columns"}},
            opset_version=17,
            dynamo=False,
        )
    settings = {
        "role": "detector",
        "kinds": list(loader.kinds),
        "outputs": "boxes",
        # There is no style head: use the dataset's only style, or else the aspect ratio.
        "style": styles.pop() if len(styles) == 1 else None,
    }
    onnx_io.save_model(onnx.load_from_string(file.getvalue()), settings, path)
