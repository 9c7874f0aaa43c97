"""Count the top ten completion hits that contain all three query elements.

python -m benchmarks.accuracy.completion LABELLED_SET LIBRARY

The set is indexed into LIBRARY. A query is three labelled elements of a `val` screen, used if at
least ten screens contain them. Containment is judged by ground truth, which search never reads.
"""

from pathlib import Path

import numpy as np
import typer

from screenlens import Boxes, Client
from screenlens_services.indexer.search.element_similarity import compute_padded_iou
from screenlens_training.embedder.dataset import read_samples

_TRIES_PER_SCREEN = 12


def same_box(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return compute_padded_iou(boxes, others, margin=0) >= 0.5


def same_place(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Centres within a twentieth of the screen, and sizes within a factor of two."""
    corners, other_corners = boxes.reshape(-1, 1, 2, 2), others.reshape(1, -1, 2, 2)
    near = np.abs(corners.mean(axis=2) - other_corners.mean(axis=2)) <= 0.05
    ratios = (np.ptp(corners, axis=2) + 1e-6) / (np.ptp(other_corners, axis=2) + 1e-6)
    return (near & (np.abs(np.log2(ratios)) <= 1)).all(axis=2)


def main(data: Path, library: Path) -> None:
    samples, rng = read_samples(data), np.random.default_rng(0)
    boxes = np.vstack([sample.ground_truth.normalise_boxes() for sample in samples])
    kinds = np.array([kind for sample in samples for kind in sample.ground_truth.kinds])
    owners = np.repeat(
        np.arange(len(samples)), [len(sample.ground_truth.kinds) for sample in samples]
    )
    with Client(library=library) as client:
        ids = np.array(
            [result.id for result in client.index((sample.name for sample in samples), text=False)]
        )
        for match in (same_box, same_place):
            counts = []
            for number in np.flatnonzero([sample.is_validation for sample in samples]):
                candidates = np.flatnonzero((owners == number) & (kinds != "status_bar"))
                tries = range(_TRIES_PER_SCREEN * (len(candidates) >= 3))
                for indices in (rng.choice(candidates, 3, replace=False) for _ in tries):
                    matches = match(boxes[indices], boxes) & (kinds[indices, None] == kinds)
                    relevant_ids = set.intersection(*(set(ids[owners[row]]) for row in matches))
                    if len(relevant_ids) >= 10:
                        query = Boxes(
                            1000, 1000, zip(kinds[indices], 1000 * boxes[indices], strict=True)
                        )
                        hits = client.complete(query, keep_duplicates=True).hits
                        counts.append(sum(hit.id in relevant_ids for hit in hits))
                        break
            print(f"{match.__name__}: {np.mean(counts):.1f} of 10, over {len(counts)} queries")


if __name__ == "__main__":
    typer.run(main)
