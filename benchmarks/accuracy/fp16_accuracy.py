"""Compare the GPU's fp16 results with the CPU's int8 results. Needs the `train` extra.

python -m benchmarks.accuracy.fp16_accuracy COCO_FILE...
"""

import sys
from pathlib import Path

import numpy as np

from screenlens import Client
from screenlens_services.detector.model import DetectorModel
from screenlens_services.imaging.decode import decode_image
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.runtime.device import choose_device
from screenlens_services.runtime.model_files import find_model
from screenlens_training.detector.evaluate import (
    compute_average_precisions,
    compute_mean_average_precisions,
)
from screenlens_training.labels import read_set

_DEVICES = ("cpu", "cuda")
_COMPARED = 12


def main(files: list[Path]) -> None:
    detectors = [DetectorModel(find_model("detector"), choose_device(name)) for name in _DEVICES]
    embedder, clients = Embedder(find_model("embedder")), [Client(device=n) for n in _DEVICES]
    for file in files:
        screens = read_set(file, "val").screens
        print(file, f"{len(screens)} pictures")
        for name, detector in zip(_DEVICES, detectors, strict=True):
            print(
                f"  {name}",
                compute_mean_average_precisions(
                    compute_average_precisions(detector, screens, "mobile" not in file.parts)
                ),
            )
        distances, score_shifts, same, words = [], [], 0, 0
        for path in [screen.path for screen in screens[:: len(screens) // _COMPARED][:_COMPARED]]:
            views = [
                (
                    detector.extract_viewports(decode_image(path.read_bytes()))[0],
                    detector.fingerprint,
                )
                for detector in detectors
            ]
            distances.append(
                np.linalg.norm(np.subtract(*(embedder.embed(*v).vector for v in views)))
            )
            cpu_result, gpu_result = (client.score(path).scores for client in clients)
            score_shifts.append(
                max(abs(cpu_result[scale].value - gpu_result[scale].value) for scale in cpu_result)
            )
            cpu_result, gpu_result = (
                {
                    word
                    for element in client.detect(path, text=True).elements
                    for word in element.text.split()
                }
                for client in clients
            )
            same, words = same + len(cpu_result & gpu_result), words + len(cpu_result)
        print(f"  vectors apart: median {np.median(distances):.3f}, most {max(distances):.3f}")
        print(f"  ratings move: median {np.median(score_shifts):.3f}, most {max(score_shifts):.3f}")
        print(f"  words read alike: {same} of {words}", flush=True)


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
