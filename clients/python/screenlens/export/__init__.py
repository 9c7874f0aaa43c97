"""Writes detections as an annotated dataset, to correct in an annotation tool and train on."""

from screenlens.export.exporter import Export

__all__ = ["Export"]
