"""The `engines` command group."""

import typer

from screenlens.cli import options, output
from screenlens.common.errors import Unusable
from screenlens.common.image_input import format_path

app = typer.Typer(help="Manage the TensorRT engines for this machine's GPU.", no_args_is_help=True)


@app.command()
def build(as_json: options.Json = False, models: options.Models = None) -> None:
    """Build the TensorRT engines that are missing, stale or corrupt.

    Example: screenlens engines build
    """
    from screenlens_services.app.engine_builder import open_networks
    from screenlens_services.runtime.device import Device, find_cuda_device

    device = Device(find_cuda_device(), builds_engines=True)
    open_networks(models, device)
    engine_paths = {name: format_path(path) for name, path in device.engine_paths.items()}
    if as_json:
        for name, path in engine_paths.items():
            output.print_json({"network": name, "file": path})
    else:
        output.print_table(["network", "engine"], engine_paths.items())
    if device.cache_write_error:
        raise Unusable(device.cache_write_error)
    if device.cpu_fallback_reasons:
        raise Unusable(f"no engine was built for the {', the '.join(device.cpu_fallback_reasons)}")
