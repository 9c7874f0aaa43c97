"""Downloads single npm packages, without their dependencies or install scripts."""

import subprocess
import tarfile
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from screenlens.common.errors import Unusable
from screenlens_training.synthetic.assets import find_executable

_MAX_CONCURRENT_DOWNLOADS = 4
_UNUSED_SUFFIXES = (".map", ".ts", ".mts", ".tsx", ".cjs", ".scss", ".less", ".md", ".psd", ".eot")


def get_package_name(specifier: str) -> str:
    """Return `@scope/name` from `@scope/name@1.2.3`."""
    return specifier.rpartition("@")[0]


def fetch_packages(specifiers: Iterable[str], cache_directory: Path) -> dict[str, Path]:
    """Download and extract the packages that are not cached yet.

    Args:
        specifiers: Packages as `name@version`.
        cache_directory: Directory that holds one subdirectory for each package.
    Returns:
        The directory of each specifier.
    Raises:
        Unusable: If npm is missing or a download fails.
    """
    cache_directory.mkdir(parents=True, exist_ok=True)
    unique_specifiers = list(dict.fromkeys(specifiers))
    with ThreadPoolExecutor(_MAX_CONCURRENT_DOWNLOADS) as executor:
        directories = executor.map(partial(_fetch_package, cache_directory), unique_specifiers)
        return dict(zip(unique_specifiers, directories, strict=True))


def _fetch_package(cache_directory: Path, specifier: str) -> Path:
    package_directory = cache_directory / specifier.replace("/", "+")
    if package_directory.is_dir():
        return package_directory
    # Extract elsewhere, then rename, so that an interrupted download never appears complete.
    with tempfile.TemporaryDirectory(dir=cache_directory) as staging_directory:
        npm = subprocess.run(
            [find_executable("npm"), "pack", "--ignore-scripts", "--loglevel=error", specifier],
            cwd=staging_directory,
            capture_output=True,
            text=True,
        )
        if npm.returncode:
            raise Unusable(f"npm could not download {specifier}:\n{npm.stderr.strip()}")
        (archive_path,) = Path(staging_directory).glob("*.tgz")
        extraction_directory = Path(staging_directory, "extracted")
        with tarfile.open(archive_path) as archive:
            members = (member for member in archive if not member.name.endswith(_UNUSED_SUFFIXES))
            archive.extractall(extraction_directory, members, filter="data")
        (content_directory,) = extraction_directory.iterdir()
        if not package_directory.is_dir():
            content_directory.rename(package_directory)
    return package_directory
