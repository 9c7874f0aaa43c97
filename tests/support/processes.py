"""Run real servers in subprocesses, listening on loopback."""

import itertools
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager


def find_free_port():
    """Return a loopback TCP port that is unused at the time of the call."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    """Poll `condition` and return its first truthy result. Fail after `seconds`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {seconds} s"
        time.sleep(0.05)
    return result


def is_listening(port):
    """Return whether the loopback `port` accepts connections."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_process(command, log_path, **options):
    """Start `command`, appending its output to `log_path`. Yield the process; kill it on exit."""
    with log_path.open("a") as file:
        process = subprocess.Popen([*map(str, command)], stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def run_server(log_path, *arguments, **environment):
    """Run `screenlens serve`. Yield the process and a function that waits for its address."""
    log_path.write_text("")
    command = [sys.executable, "-m", "screenlens", "serve", *arguments]
    with run_process(command, log_path, env=os.environ | environment) as process:

        def read_address():
            assert process.poll() is None, log_path.read_text()
            return (
                log_path.read_text().partition("ready on ")[2].partition("\n")[0].partition('"')[0]
            )

        yield process, lambda: wait_until(read_address)


@contextmanager
def run_service_processes(log_directory, library, detectors=1):
    """Run each service in a separate process, with `detectors` detector replicas.

    Yields:
        The processes (detectors first, gateway last) and the gateway's address.
    """
    backend_arguments = [["detector"]] * detectors + [
        ["indexer", "--library", library],
        ["perception"],
        ["generator"],
    ]
    with ExitStack() as stack:

        def start_service(number, arguments):
            return stack.enter_context(
                run_server(log_directory / f"{number}.log", *arguments, "--port", 0)
            )

        started, peers = [*map(start_service, itertools.count(), backend_arguments)], {}
        for (name, *_), (_, address) in zip(backend_arguments, started, strict=True):
            peers.setdefault(name, []).append(address())
        options = (f"--{name}={','.join(addresses)}" for name, addresses in peers.items())
        started.append(start_service("gateway", ["gateway", *options]))
        yield [process for process, _ in started], started[-1][1]()
