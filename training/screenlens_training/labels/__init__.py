"""Readers for COCO, Pascal VOC and YOLO datasets, as annotation tools export them."""

from screenlens_training.labels.dataset import LabelledSet, read_labels, read_set
from screenlens_training.labels.screen import LabelledScreen
from screenlens_training.labels.validation_report import BadLabels

__all__ = ["BadLabels", "LabelledScreen", "LabelledSet", "read_labels", "read_set"]
