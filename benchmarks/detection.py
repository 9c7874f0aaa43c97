"""Time detection against the same network in eager PyTorch, and OCR against RapidOCR.

python -m benchmarks.detection [--phones DIR] [--pages DIR]
"""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer

from benchmarks.samples import load_sample_files
from benchmarks.timing import compare_latencies, cycle_inputs
from screenlens import Client
from screenlens_services.detector.model import DetectorModel, resize_for_network
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.model_files import find_model
from screenlens_training.detector.export import import_detector

_IMAGE_COUNT = 12


def whole_picture_ocr() -> object:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def time_networks(name: str, style: str, images: list[Pixels]) -> None:
    model = DetectorModel(find_model("detector"))
    eager = import_detector(find_model("detector").path)[0].to(memory_format=torch.channels_last)
    inputs = [
        (torch.from_numpy(resize_for_network(pixels, style).copy())[None],) for pixels in images
    ]
    workloads = {
        "pixels to elements": cycle_inputs(
            model.detect_layout, [(pixels, 0.35) for pixels in images]
        ),
        "eager PyTorch, network only": cycle_inputs(torch.inference_mode(eager), inputs),
    }
    compare_latencies(f"{name}, decoded already", workloads)


def time_ocr(name: str, files: list[bytes]) -> None:
    """Alternate the workloads on each image, since OCR time depends on the amount of text."""
    with Client() as client:
        workloads = {
            "detect": client.detect,
            "detect --text": partial(client.detect, text=True),
            "RapidOCR": whole_picture_ocr(),
        }
        times: dict[str, list[float]] = {label: [] for label in workloads}
        for file in files:
            for label, workload in workloads.items():
                time.sleep(0.1)
                started = time.perf_counter()
                workload(file)
                times[label].append(time.perf_counter() - started)
    detect_ms, text_ms, rapidocr_ms = (np.mean(samples[1:]) * 1e3 for samples in times.values())
    print(
        f"{name}: --text adds {text_ms - detect_ms:.0f} ms, and RapidOCR takes {rapidocr_ms:.0f} ms"
    )


def main(phones: Path | None = None, pages: Path | None = None) -> None:
    screens = [decode_image(file) for file in load_sample_files(phones)[:_IMAGE_COUNT]]
    web_images = (
        [decode_image(file) for file in load_sample_files(pages)[:_IMAGE_COUNT]] if pages else []
    )
    time_networks("Phones", "mobile", screens)
    time_ocr("Phones", load_sample_files(phones)[: 2 * _IMAGE_COUNT])
    if pages:
        time_networks("Web pages", "web", web_images)
        time_ocr("Web pages", load_sample_files(pages)[:_IMAGE_COUNT])


if __name__ == "__main__":
    typer.run(main)
