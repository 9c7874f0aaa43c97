"""Replicate Bakaev et al.'s comparison of 32 and 42 metrics, on the paper's own tables.

python -m benchmarks.accuracy.bakaev_replication FOLDER

FOLDER holds study-32-metrics.csv and study-42-metrics.csv.
"""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from screenlens.common.metric_names import SCALES
from screenlens_training.common.csv_reader import read_table
from screenlens_training.scores.baselines import fit_and_predict_dense

# The table divides Reinecke and Gajos's pages by topic. They are one sub-set.
_SUBSET_ALIASES = dict.fromkeys(["foreign", "grayscale", "webby", "practice"], "english")

Split = tuple[NDArray[np.intp], NDArray[np.intp]]


def read_study(path: Path) -> tuple[NDArray[np.str_], NDArray[np.float64], NDArray[np.float64]]:
    """Return each page's subset name, ratings and metrics."""
    rows = [list(row.cells.values()) for row in read_table(path)]
    numbers = np.array([[cell or "nan" for cell in row[2:]] for row in rows], float)
    subsets = np.array([_SUBSET_ALIASES.get(row[1], row[1]) for row in rows])
    return subsets, numbers[:, :3], numbers[:, 3:]


def compare_metric_counts(
    title: str,
    ratings: NDArray[np.float64],
    metrics: NDArray[np.float64],
    counts: Iterable[int],
    splits: list[Split],
) -> None:
    errors = {
        "the mean": [(ratings[test] - ratings[train].mean(axis=0)) ** 2 for train, test in splits]
    }
    for count in counts:
        features = metrics[:, :count]
        errors[f"{count} metrics"] = [
            (
                ratings[test]
                - fit_and_predict_dense(features[train], ratings[train], features[test], seed)
            )
            ** 2
            for seed, (train, test) in enumerate(splits)
        ]
    print(f"{title}: MSE of {', '.join(SCALES)}")
    for name, squares in errors.items():
        means = np.mean([squared_errors.mean(axis=0) for squared_errors in squares], axis=0)
        print(f"  {name:<12}", *(f"{mean:.3f}" for mean in means), flush=True)


def main(folder: Path) -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)

    def split_folds(pages: NDArray[np.intp]) -> list[Split]:
        parts = np.array_split(rng.permutation(pages), 5)
        return [(np.setdiff1d(pages, part), part) for part in parts]

    _, ratings, metrics = read_study(folder / "study-32-metrics.csv")
    compare_metric_counts(
        "First set, 5 folds", ratings, metrics, [32], split_folds(np.arange(len(ratings)))
    )
    subsets, ratings, metrics = read_study(folder / "study-42-metrics.csv")
    compare_metric_counts(
        "Second set, 5 folds", ratings, metrics, [32, 42], split_folds(np.arange(len(ratings)))
    )
    names = np.unique(subsets)
    mixes = [mix for size in range(len(names)) for mix in combinations(names, size + 1)]
    splits = [split_folds(np.flatnonzero(np.isin(subsets, mix)))[0] for mix in mixes]
    compare_metric_counts(
        f"Second set, 80/20 of {len(mixes)} mixes of sub-sets", ratings, metrics, [32, 42], splits
    )


if __name__ == "__main__":
    typer.run(main)
