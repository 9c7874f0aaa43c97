"""Harvests a desktop application into a dataset directory."""

import logging
import math
import random
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from screenlens.common.errors import InvalidInput, Unusable
from screenlens_training.harvest.desktop import session, themes
from screenlens_training.harvest.desktop.applications import BACKGROUND_APPLICATIONS, Application
from screenlens_training.harvest.desktop.explorer import Capture, Explorer
from screenlens_training.harvest.desktop.labels import VOCABULARY
from screenlens_training.labels.element_trees import AnnotatedScreen, ElementNode, write_screens

SCREENS_PER_SESSION = 18
"""The maximum number of screens of one launch, which share a theme."""

_SPARE_SESSION_COUNT = 2

_logger = logging.getLogger(__name__)


def check_packages(applications: Iterable[Application]) -> None:
    """Check that the Debian packages that `applications` need are installed.

    Raises:
        Unusable: This is not a Debian system, or packages are missing. The message names them.
    """
    if not shutil.which("dpkg-query"):
        raise Unusable("harvesting desktop applications requires Debian: dpkg-query was not found")
    required = {*session.PACKAGES, *themes.PACKAGES}
    for application in applications:
        for member in (application, *_get_background_applications(application)):
            required.update(member.packages)
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\\n"]
    rows = set(subprocess.check_output(query, text=True).splitlines())
    if missing := sorted(name for name in required if f"{name} installed" not in rows):
        raise Unusable(
            "harvesting desktop applications requires Debian packages that are not installed. "
            f"Run: apt-get install --no-install-recommends {' '.join(missing)}"
        )


def define_application(command: Sequence[str], screen_count: int) -> Application:
    """Return an application that runs `command` in the current directory.

    Raises:
        InvalidInput: `command` is empty, or its program is not executable.
    """
    if not command or not shutil.which(command[0]):
        raise InvalidInput(f"the application's command {' '.join(command)!r} names no executable")
    name = f"app-{Path(command[0]).name}"
    return Application(name, tuple(command), (), screen_count, working_directory=Path.cwd())


def harvest_application(
    application: Application, directory: Path, seed: int = 0
) -> list[AnnotatedScreen]:
    """Write up to `application.screen_count` labelled screens to `directory`, and return them.

    Args:
        application: An item of `APPLICATIONS`, or the result of `define_application`.
        directory: The dataset's directory, which is created.
        seed: Selects the themes and the explorer's choices.

    Raises:
        Unusable: Packages are missing, or the application yielded no screen.
    """
    check_packages([application])
    (directory / "images").mkdir(parents=True, exist_ok=True)
    screens: list[AnnotatedScreen] = []
    click_counts: Counter[str] = Counter()
    session_count = math.ceil(application.screen_count / SCREENS_PER_SESSION)
    for index in range(session_count + _SPARE_SESSION_COUNT):
        screen_count = min(SCREENS_PER_SESSION, application.screen_count - len(screens))
        if not screen_count:
            break
        rng = random.Random(f"{application.name} {seed} {index}")
        theme = themes.sample_theme(rng)
        try:
            for capture in _run_session(application, theme, rng, click_counts, screen_count):
                name = f"{application.name}-{len(screens):04}"
                screens.append(_save_capture(capture, directory, name, application, theme))
        except session.SessionError as error:
            if not screens:
                raise Unusable(f"{application.name} cannot be harvested: {error}") from None
            _logger.warning("A session of %s ended early: %s", application.name, error)
    if not screens:
        raise Unusable(
            f"{application.name} exposes no controls through AT-SPI: it must use GTK 3 or Qt"
        )
    write_screens(directory, screens, VOCABULARY)
    return screens


def _get_background_applications(application: Application) -> list[Application]:
    if application.held_out or application.working_directory:
        return []
    return [other for other in BACKGROUND_APPLICATIONS if other.name != application.name]


def _run_session(
    application: Application,
    theme: themes.Theme,
    rng: random.Random,
    click_counts: Counter[str],
    screen_count: int,
) -> Iterator[Capture]:
    with session.open_session(theme, application.working_directory) as active_session:
        explorer = Explorer(active_session, rng, click_counts)
        explorer.launch_shell()
        is_maximised = application.is_resizable and rng.random() < 0.6
        backgrounds = _get_background_applications(application)
        if backgrounds and not is_maximised and rng.random() < 0.6:
            explorer.launch(rng.choice(backgrounds).command)
            explorer.place_main_window()
        working_directory = application.working_directory or session.GUEST_HOME
        explorer.launch(application.command, str(working_directory))
        explorer.place_main_window(maximise=is_maximised, resize=application.is_resizable)
        yield from explorer.explore(screen_count)


def _save_capture(
    capture: Capture, directory: Path, name: str, application: Application, theme: themes.Theme
) -> AnnotatedScreen:
    width, height = theme.size
    file = f"images/{name}.webp"
    image = Image.frombytes("RGB", theme.size, capture.pixels.tobytes(), "raw", "BGRX")
    image.save(directory / file, quality=90, method=0)
    children = tuple(node for nodes in capture.elements.values() for node in nodes)
    return AnnotatedScreen(
        file=file,
        width=width,
        height=height,
        style="web",
        finish="screenshot",
        look=theme.name,
        layout=name,
        root=ElementNode("stack", "", (0, 0, width, height), children=children),
        lines=(),
        scale=theme.scale,
        source=application.name,
        purpose=application.purpose,
    )
