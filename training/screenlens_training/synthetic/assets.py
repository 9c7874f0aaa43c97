"""Locate fonts and icon sets, which npm installs into the user's cache directory on first use."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from screenlens.common.errors import Unusable

_MANIFEST_PATH = Path(__file__).with_name("package.json")
_INSTALL_HINT = (
    "On Debian: apt install chromium npm fontconfig fonts-dejavu-core fonts-inter fonts-lato "
    "fonts-liberation fonts-noto-cjk fonts-open-sans fonts-roboto-unhinted"
)
_NPM_INSTALL_ARGUMENTS = (
    "install",
    "--no-package-lock",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
)


def get_package_directory(name: str, manifest: Path = _MANIFEST_PATH) -> Path:
    """Return the directory of the npm package `name`, installing `manifest` if necessary.

    Args:
        name: Name of a package that `manifest` lists.
        manifest: Path of a package.json file.
    Raises:
        Unusable: If npm is missing or the installation fails.
    """
    return _install_packages(manifest) / "node_modules" / name


def get_font_path(family: str, weight: int = 400, subset: str = "latin") -> Path:
    """Return the WOFF2 file of a character subset of a Fontsource family, such as `kalam`."""
    return (
        get_package_directory(f"@fontsource/{family}")
        / f"files/{family}-{subset}-{weight}-normal.woff2"
    )


def find_executable(name: str) -> str:
    """Return the path of the executable `name`, or raise `Unusable` if it is not on PATH."""
    if path := shutil.which(name):
        return path
    raise Unusable(f"Generating screens needs `{name}` on PATH. {_INSTALL_HINT}")


def require_fonts(families: Iterable[str]) -> None:
    """Raise `Unusable` unless fontconfig lists all of `families`.

    Otherwise Chromium would silently draw a fallback font, or missing-glyph boxes labelled as text.
    """
    listing = subprocess.check_output(
        [find_executable("fc-list"), "--format", "%{family},"], text=True
    )
    if missing := sorted(set(families).difference(listing.split(","))):
        raise Unusable(f"Generating screens needs the fonts {', '.join(missing)}. {_INSTALL_HINT}")


@cache
def _install_packages(manifest: Path) -> Path:
    """Install `manifest` into a cache directory keyed by its hash, and return that directory."""
    digest = hashlib.sha256(manifest.read_bytes()).hexdigest()[:12]
    install_directory = (
        user_cache_path("screenlens", ensure_exists=True) / f"screen-assets-{digest}"
    )
    if install_directory.is_dir():
        return install_directory
    # Install elsewhere, then rename, so that an interrupted install never appears complete.
    with tempfile.TemporaryDirectory(dir=install_directory.parent) as temporary_directory:
        staging_directory = Path(temporary_directory, "assets")
        staging_directory.mkdir()
        shutil.copy(manifest, staging_directory)
        npm = subprocess.run(
            [find_executable("npm"), *_NPM_INSTALL_ARGUMENTS],
            cwd=staging_directory,
            capture_output=True,
            text=True,
        )
        if npm.returncode:
            raise Unusable(f"npm could not install the fonts and icon sets:\n{npm.stderr.strip()}")
        if not install_directory.is_dir():
            staging_directory.rename(install_directory)
    return install_directory
