"""Time an SDK method beside another release, alternating on each image, with decoding.

python -m benchmarks.release_latency OTHER_PYTHON DIRECTORY... [--models DIR] [--rounds N]
    [--method NAME]

OTHER_PYTHON is the interpreter that has the other release. Each DIRECTORY is reported separately,
and its first image only warms up. Each release uses its default options, so `index` recognises
text here but not in 0.6.0. It has one round, because a second would skip the indexed images.
"""

import time
from pathlib import Path

import numpy as np
import typer

from benchmarks.releases import open_release
from screenlens.common.image_discovery import IMAGE_SUFFIXES

_SETTLE_SECONDS = 0.05  # Thread pools spin for a while after their last job.


def main(
    other_python: Path,
    directories: list[Path],
    models: Path | None = None,
    rounds: int = 3,
    method: str = "detect",
) -> None:
    rounds = 1 if method == "index" else rounds
    with open_release(models_directory=models) as current, open_release(other_python) as other:
        for directory in directories:
            warm_up_path, *paths = sorted(
                path for path in directory.iterdir() if path.suffix in IMAGE_SUFFIXES
            )
            for release in current, other:
                release.call_method(method, warm_up_path)
            seconds = np.empty((rounds, len(paths), 2, 2))
            for round_index, image_index, release_index in np.ndindex(seconds.shape[:3]):
                time.sleep(_SETTLE_SECONDS)
                release = (current, other)[release_index]
                _, *times = release.call_method(method, paths[image_index])
                seconds[round_index, image_index, release_index] = times
            # The mean over images includes those that need more passes than the median image.
            milliseconds = np.median(seconds, axis=0).mean(axis=0) * 1e3
            print(f"{directory.name}, {len(paths)} images")
            for clock, (ours, theirs) in zip(("wall-clock", "CPU"), milliseconds.T, strict=True):
                print(f"  {clock}: {ours:.0f} ms, other {theirs:.0f} ms, {theirs / ours:.2f}x")


if __name__ == "__main__":
    typer.run(main)
