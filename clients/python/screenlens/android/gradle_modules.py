"""Reads a module's namespace, resource prefix and `res` directory from its Gradle setup."""

import re
from pathlib import Path

from screenlens.android.sources import GradleModule, ProjectFile

_COMMENT_OR_STRING = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_LITERAL_SETTING = r"""\b%s\b[\s=(]{0,40}["']([\w.]+)["'](?![ \t]*[+.])"""
_CUSTOM_RESOURCE_CONFIG = re.compile(r"res\.s(etS)?rcDir|androidResources|(?i:multiplatform)")
_MAIN_SOURCE_SETS = ("main", "androidMain", "")


def strip_comments(script: str) -> str:
    """Replace each comment in a Gradle script with a space."""
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", script)


def get_namespace(module: GradleModule) -> str:
    """Return the package of the module's `R` class, or "" if it is computed at build time."""
    if re.search(r"\bnamespace\b", module.script):
        return _parse_setting(module, "namespace")
    return module.package


def get_resource_prefix(module: GradleModule) -> str:
    """Return the module's `resourcePrefix`, or "" if it has no literal one."""
    return _parse_setting(module, "resourcePrefix")


def find_res_directory(source: ProjectFile) -> Path | None:
    """Return a `res` directory whose strings `source` can use in every build variant.

    The directory may not exist yet. The result is None if it cannot be determined.
    """
    module = source.module
    candidates = [
        (
            source_set not in _MAIN_SOURCE_SETS,
            directory.name != "res",
            len(directory.parts),
            directory,
        )
        for directory, source_set in module.res_directories.items()
        if source_set in (*_MAIN_SOURCE_SETS, source.source_set)
    ]
    if candidates:
        return min(candidates)[-1]
    is_conventional = source.source_set and not _CUSTOM_RESOURCE_CONFIG.search(module.script)
    return module.directory / "src/main/res" if is_conventional and get_namespace(module) else None


def _parse_setting(module: GradleModule, name: str) -> str:
    """Return a setting's string literal, or "" if it has none or several different ones."""
    values = set(re.findall(_LITERAL_SETTING % name, module.script))
    return values.pop() if len(values) == 1 else ""
