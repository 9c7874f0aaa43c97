"""The names of the devices on which the services can run."""

from typing import Literal, get_args

from screenlens.common.errors import InvalidInput

DeviceName = Literal["auto", "cpu", "cuda"]


def require_device_name(name: str) -> None:
    """Raise `InvalidInput` unless `name` is a `DeviceName`."""
    if name not in get_args(DeviceName):
        names = ", ".join(get_args(DeviceName))
        raise InvalidInput(f"the device must be one of {names}, not {name!r:.40}")
