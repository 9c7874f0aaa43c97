"""`Client`, the blocking SDK. Its methods run the operations that `AsyncClient` shares."""

import os
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Self, Unpack

from screenlens.common import limits
from screenlens.common.credentials import Credentials
from screenlens.common.devices import DeviceName
from screenlens.common.image_input import ImageLike, prefix_errors_with_path
from screenlens.common.llm_config import LanguageModel
from screenlens.sdk import image_operations, library_backup, library_listing, library_operations
from screenlens.sdk.bulk_index import IndexResult
from screenlens.sdk.connection import Connection, run_blocking_coroutine
from screenlens.sdk.image_operations import DumpLike
from screenlens.sdk.library_listing import ListFilters, ScreenOrder
from screenlens.sdk.progress_polling import ProgressCallback
from screenlens.sdk.queries import Boxes, Filters, SearchQuery
from screenlens.v1 import common_pb2, gateway_pb2, indexer_pb2
from screenlens.v1.common_pb2 import IconInContext, IconLabel


class Client:
    """Runs Screenlens in this process, or calls a Screenlens server. Thread-safe.

    An image is a path, a file's bytes, a PIL image or a uint8 array of shape (height, width, 3).
    Responses are the protobuf messages of `screenlens.v1`.

    Failures are `ScreenlensError`s. Besides the errors that it lists, any method may raise
    `DeadlineExceeded`, `Unavailable` or `Unusable`, and with a server `Unauthenticated`,
    `Forbidden` or `Overloaded`.

    Args:
        server: A gateway's `HOST:PORT`. If None, the services run in-process.
        library: The library's directory, or a `milvus://` address. By default it is in the user's
            data directory. In-process only.
        models: A directory whose model files replace the bundled ones. In-process only.
        timeout: Seconds allowed for each call, or for each image of `index`. It also limits any
            wait for the library's upgrade. By default, in-process calls have no deadline, and
            calls to a server have 60 s after that wait, or 600 s if they label icons.
        language_model: A model that writes alt text instead of the bundled one. In-process only.
        device: "cpu", "cuda", or "auto", which uses the GPU once its engines are built. With
            "cuda", a call builds the engines that it needs. In-process only.
        credentials: The API key and certificates for `server`. By default, the environment's.

    Raises:
        InvalidInput: An argument is empty or out of range, or does not apply to the chosen mode.
        Unusable: `server` is None and only the client is installed, or `device` is unavailable.

    Example:
        ```python
        with Client(library="designs") as client:
            client.index("screenshots/")
            hits = client.search("login.png", k=5)
        ```
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        library: str | os.PathLike[str] | None = None,
        models: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        language_model: LanguageModel | None = None,
        device: DeviceName = "auto",
        credentials: Credentials | None = None,
    ) -> None:
        self._connection = Connection(
            server, library, models, timeout, language_model, device, credentials
        )

    def detect(
        self,
        image: ImageLike,
        *,
        min_score: float = limits.DEFAULT_MIN_SCORE,
        style: str = "auto",
        scale: float | None = None,
        text: bool = False,
    ) -> gateway_pb2.DetectResponse:
        """Detect the UI elements of an image.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            min_score: Minimum confidence of a returned element, from 0 to 1.
            style: "mobile", "web" or "sketch", or "auto" to infer it from the image.
            scale: Image pixels per CSS pixel or dp, from 0.1 to 8. None estimates it.
            text: Whether to run OCR and fill in each element's `text`.

        Returns:
            The image's `width`, `height`, `style`, `scale`, `device`, `rotation` and
            `screen_boxes`, and its `elements` by descending score. Each has a `kind`, a `box` in
            the image's pixels, and `interactive`. The bundled detector leaves other states unset.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            for element in client.detect("login.png", text=True).elements:
                print(element.kind, element.box.left, element.box.top, element.text)
            ```
        """
        return run_blocking_coroutine(
            image_operations.detect_elements(self._connection, image, min_score, style, scale, text)
        )

    def score(
        self,
        image: ImageLike,
        *,
        all_metrics: bool = False,
        heat_map: bool = False,
        metrics_only: bool = False,
        ignore_profile: bool = False,
    ) -> gateway_pb2.ScoreResponse:
        """Compute an image's visual metrics, and predict its perceptual scores.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            all_metrics: Whether to add the slower clutter and WAVE metrics.
            heat_map: Whether to add all metrics and a PNG heat map of the clutter.
            metrics_only: Whether to omit the scores.
            ignore_profile: Whether to measure the file's stored values without applying its colour
                profile, as Aalto Interface Metrics (AIM) does.

        Returns:
            The `metrics`, their `percentiles`, and the `scores` for complexity, aesthetics and
            orderliness.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            print(client.score("home.png").scores["complexity"].value)
            ```
        """
        return run_blocking_coroutine(
            image_operations.score_image(
                self._connection, image, all_metrics, heat_map, metrics_only, ignore_profile
            )
        )

    def tree(
        self,
        image: SearchQuery,
        *,
        style: str = "auto",
        scale: float | None = None,
        beams: int = limits.DEFAULT_BEAMS,
    ) -> gateway_pb2.TreeResponse:
        """Build the view tree of an image or of a list of elements.

        Args:
            image: An image, `Boxes`, or the result of `detect`.
            style: "mobile", "web" or "sketch", or "auto" to infer it from the image.
            scale: Image pixels per CSS pixel or dp, from 0.1 to 8. None estimates it.
            beams: Beam width of the tree search, from 1 to 16.

        Returns:
            The screen's `width`, `height` and `style`, and the tree's `root`.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            root = client.tree("home.png").root
            ```
        """
        return run_blocking_coroutine(
            image_operations.build_tree(self._connection, image, style, scale, beams)
        )

    def code(
        self,
        image: ImageLike,
        to: str = "html",
        *,
        output: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        elements: Boxes | gateway_pb2.DetectResponse | None = None,
        style: str = "auto",
        scale: float | None = None,
        beams: int = limits.DEFAULT_BEAMS,
    ) -> gateway_pb2.CodeResponse:
        """Generate source code that reproduces an image's layout.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            to: The target: "html", "android" or "compose".
            output: A directory in which to save the files as well.
            overwrite: Whether to replace files in `output` whose content differs.
            elements: Elements to use instead of running the detector.
            style: "mobile", "web" or "sketch", or "auto" to infer it from the image.
            scale: Image pixels per CSS pixel or dp, from 0.1 to 8. None estimates it.
            beams: Beam width of the tree search, from 1 to 16.

        Returns:
            The `files`, each with a `path` and `content`. The main file is first.

        Raises:
            InvalidInput: The image or an argument is invalid, `output` cannot be written, or a file
                in it differs and `overwrite` is false.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            client.code("login.png", "compose", output="generated")
            ```
        """
        return run_blocking_coroutine(
            image_operations.generate_code(
                self._connection, image, to, output, overwrite, elements, style, scale, beams
            )
        )

    def analyze(
        self,
        image: ImageLike,
        parts: str | Iterable[str] = (),
        *,
        k: int = limits.DEFAULT_HITS,
        style: str = "auto",
        scale: float | None = None,
        beams: int = limits.DEFAULT_BEAMS,
        all_metrics: bool = False,
        filters: Filters | None = None,
    ) -> Generator[gateway_pb2.AnalyzeResponse, None, None]:
        """Run several analyses of one image, sharing its detection and OCR.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            parts: Any of "elements", "text", "similar", "scores", "tree" and "alt_text". Empty
                selects all.
            k: Maximum number of hits, from 1 to 1,000.
            style: "mobile", "web" or "sketch", or "auto" to infer it from the image.
            scale: Image pixels per CSS pixel or dp, from 0.1 to 8. None estimates it.
            beams: Beam width of the tree search, from 1 to 16.
            all_metrics: Whether to add the slower clutter and WAVE metrics.
            filters: Constraints on the "similar" part, as for `search`.

        Yields:
            Each part when it is ready. The result is in the field that `part` names. A part that
            fails has an `error` instead, and does not stop the others.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            for response in client.analyze("home.png", ["text", "scores"]):
                print(response.part, response.error or getattr(response, response.part))
            ```
        """
        stream = run_blocking_coroutine(
            image_operations.open_analysis(
                self._connection, image, parts, k, style, scale, beams, all_metrics, filters
            )
        )
        with closing(stream), prefix_errors_with_path(image):
            while (response := run_blocking_coroutine(stream.receive())) is not None:
                yield response

    def preview(
        self, image: ImageLike, width: int, height: int, region: common_pb2.Box | None = None
    ) -> bytes:
        """Render an image as the services decode it.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            width: Maximum width in pixels.
            height: Maximum height in pixels.
            region: A box to crop to, such as a hit's `region`.

        Returns:
            A JPEG file's bytes.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.
        """
        return run_blocking_coroutine(
            image_operations.render_preview(self._connection, image, width, height, region)
        )

    def alt_text(
        self,
        image: ImageLike,
        *,
        hierarchy: DumpLike | None = None,
        read_as: str = "auto",
        write: bool = False,
        english: bool = False,
    ) -> gateway_pb2.AltTextResponse:
        """Generate labels for the icons of a screenshot, an icon file or an Android project.

        Args:
            image: An image, or an Android project's directory.
            hierarchy: The screenshot's view hierarchy: a path, bytes, or XML or JSON text.
            read_as: "screen" or "icon", or "auto" to infer which the image is.
            write: Whether to add the confident labels to the project's files.
            english: Whether to write them even if the project's strings are in another language.

        Returns:
            The `icons`, each with its `alt_text` and `confidence`.

        Raises:
            InvalidInput: The image or hierarchy cannot be read, `write` is set for an image, or
                `hierarchy` is set for a project.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            for icon in client.alt_text("inbox.png").icons:
                print(icon.alt_text, icon.confidence)
            ```
        """
        return run_blocking_coroutine(
            image_operations.generate_alt_text(
                self._connection, image, hierarchy, read_as, write, english
            )
        )

    def label_icons(self, icons: Iterable[IconInContext]) -> list[IconLabel]:
        """Generate a label for each icon.

        Args:
            icons: The icons with their context. They are sent in batches.

        Returns:
            One label for each icon, in order. An icon that fails has an `error`, and does not stop
            the others.

        Raises:
            LimitExceeded: A single icon is over the message size limit.
        """
        return run_blocking_coroutine(image_operations.label_icons(self._connection, icons))

    def audit(
        self, image: ImageLike, *, hierarchy: DumpLike | None = None, density: float | None = None
    ) -> gateway_pb2.AuditResponse:
        """Check a screenshot or an Android project for accessibility violations.

        Args:
            image: A screenshot, or an Android project's directory.
            hierarchy: The screenshot's view hierarchy: a path, bytes, or XML or JSON text. The
                label and size checks require it.
            density: The device's dots per inch, from 60 to 1,000. The size check requires it.

        Returns:
            The `findings`. Inconclusive checks are in `cannot_tell`, and source files that could
            not be checked in `unscanned`.

        Raises:
            InvalidInput: The image or hierarchy cannot be read, `density` is out of range, or
                `hierarchy` or `density` is set for a project.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            for finding in client.audit("home.png", hierarchy="home.xml", density=420).findings:
                print(finding.rule, finding.message)
            ```
        """
        return run_blocking_coroutine(
            image_operations.audit_accessibility(self._connection, image, hierarchy, density)
        )

    def parse(
        self, image: ImageLike, *, style: str = "auto", scale: float | None = None
    ) -> gateway_pb2.ParseResponse:
        """List a screenshot's targets, for an agent or a UI test to act on.

        Args:
            image: A path, file bytes, a PIL image or an RGB array.
            style: "mobile", "web" or "sketch", or "auto" to infer it from the image.
            scale: Image pixels per CSS pixel or dp, from 0.1 to 8. None estimates it.

        Returns:
            The `targets` in reading order, each with a `label` and a `point` to click.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            LimitExceeded: The image is over a size limit.
            NotFound: The file does not exist.

        Example:
            ```python
            for target in client.parse("home.png").targets:
                print(target.label, target.point.x, target.point.y)
            ```
        """
        return run_blocking_coroutine(
            image_operations.parse_screen(self._connection, image, style, scale)
        )

    def index(
        self,
        inputs: "ImageLike | Iterable[ImageLike]",
        *,
        tags: str | Iterable[str] = (),
        text: bool = True,
        progress: Callable[[IndexResult, int], object] | None = None,
    ) -> list[IndexResult]:
        """Add images to the library, creating it if necessary.

        Args:
            inputs: An image or a directory, or an iterable of them. Directories are read
                recursively.
            tags: Tags to add to each screen.
            text: Whether to run OCR on new screens now. If False, it is left to `read_text`, the
                first search with `words`, or an idle server.
            progress: Called with each result and the total number, after the screen is on disk.

        Returns:
            One result for each file or image, in order. An image that cannot be read gets a result
            with an `error`, and does not stop the others.

        Raises:
            InvalidInput: A tag is empty or too long, or there are too many.
            Unusable: The library was indexed with other models.

        Example:
            ```python
            for result in client.index("screenshots/", tags="v2"):
                print(result.file, result.outcome, result.error)
            ```
        """
        return run_blocking_coroutine(
            library_operations.index_inputs(self._connection, inputs, tags, text, progress)
        )

    def watch(
        self,
        directories: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        tags: str | Iterable[str] = (),
        text: bool = True,
        on_result: Callable[[IndexResult], object] | None = None,
        on_idle: Callable[[], object] | None = None,
        stop_event: threading.Event | None = None,
        debounce_seconds: float = limits.DEFAULT_DEBOUNCE_SECONDS,
        poll_seconds: float = limits.DEFAULT_POLL_SECONDS,
    ) -> None:
        """Index directories, and then each file that is added, edited or moved, until stopped.

        The library ends up as after `index`, so deleting a file never removes its screen. While
        the library or server is unavailable, this logs a warning and retries.

        Args:
            directories: A directory, or an iterable of them. They are read recursively.
            tags: Tags to add to each screen.
            text: Whether to run OCR on new screens now, as for `index`.
            on_result: Called with the result of each new or changed file, whose path is absolute.
            on_idle: Called whenever the library has caught up with the directories.
            stop_event: Set it to return after the current file. With `AsyncClient`, cancelling the
                task also ends the watch.
            debounce_seconds: How long a file must be unchanged before it is read.
            poll_seconds: The interval between scans when no file system event arrives, as on a
                network share. It is at least 20 times the duration of a scan.

        Raises:
            InvalidInput: A path is not a directory, or an argument is out of range.
            NotFound: A directory does not exist at the start.

        Example:
            ```python
            import threading

            stop_event = threading.Event()
            client.watch(
                "screenshots/", on_result=print, on_idle=stop_event.set, stop_event=stop_event
            )
            ```
        """
        from screenlens.sdk.directory_watch import watch_directories

        run_blocking_coroutine(
            watch_directories(
                self._connection,
                directories,
                tags=tags,
                text=text,
                on_result=on_result,
                on_idle=on_idle,
                stop_event=stop_event,
                debounce_seconds=debounce_seconds,
                poll_seconds=poll_seconds,
            )
        )

    def search(
        self,
        image: "SearchQuery | None" = None,
        k: int = limits.DEFAULT_HITS,
        *,
        describe: str = "",
        like: str = "",
        looks: float | None = None,
        keep_duplicates: bool = False,
        **filters: Unpack[Filters],
    ) -> list[common_pb2.Hit]:
        """Find the library's screens that are most similar to a query.

        Args:
            image: An image, `Boxes`, or the result of `detect`. Without this, `describe` or
                `like`, the filters alone select the hits.
            k: Maximum number of hits, from 1 to 1,000.
            describe: A description of the screen, of at most 500 characters.
            like: The id of a library screen to use as the query.
            looks: Weight of appearance against layout, from 0 (layout only) to 1. None selects the
                default.
            keep_duplicates: Whether to list near-duplicates as separate hits.
            **filters: Constraints that every hit must meet: `words`, `colours`, `tone`, `kinds`,
                `without_kinds`, `style`, `tags`, `any_colours`, `any_kinds`, `any_styles` and
                `any_tags`. With `match_prefixes=True`, `words` also match the start of a word.

        Returns:
            The hits, nearest first.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            NotFound: The library, the query file or the screen `like` does not exist.
            Unusable: The library was indexed with other models.

        Example:
            ```python
            for hit in client.search("login.png", k=5, tone="dark"):
                print(hit.distance, hit.source)
            ```
        """
        return run_blocking_coroutine(
            library_operations.search_screens(
                self._connection, image, k, describe, like, looks, keep_duplicates, filters
            )
        )

    def complete(
        self,
        elements: SearchQuery,
        k: int = limits.DEFAULT_HITS,
        *,
        describe: str = "",
        keep_duplicates: bool = False,
        **filters: Unpack[Filters],
    ) -> gateway_pb2.SearchResponse:
        """Find the screens that contain a few elements at about the same positions.

        Args:
            elements: The partial layout: `Boxes`, the result of `detect`, or an image.
            k: Maximum number of hits, from 1 to 1,000.
            describe: A description of the screen, of at most 500 characters.
            keep_duplicates: Whether to list near-duplicates as separate hits.
            **filters: Constraints that every hit must meet: `words`, `colours`, `tone`, `kinds`,
                `without_kinds`, `style`, `tags`, `any_colours`, `any_kinds`, `any_styles` and
                `any_tags`. With `match_prefixes=True`, `words` also match the start of a word.

        Returns:
            The `hits`, and `suggestions` of further elements that they contain.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            NotFound: The library or the query file does not exist.
            Unusable: The library was indexed with other models.

        Example:
            ```python
            partial_layout = Boxes(360, 640, [("toolbar", (0, 0, 360, 56))])
            suggestions = client.complete(partial_layout).suggestions
            ```
        """
        return run_blocking_coroutine(
            library_operations.complete_layout(
                self._connection, elements, k, describe, keep_duplicates, filters
            )
        )

    def ask(
        self,
        query: "SearchQuery | None" = None,
        k: int = limits.DEFAULT_HITS,
        *,
        describe: str = "",
        like: str = "",
        looks: float | None = None,
        partial: bool = False,
        keep_duplicates: bool = False,
        count_matches: bool = False,
        progress: ProgressCallback | None = None,
        **filters: Unpack[Filters],
    ) -> gateway_pb2.SearchResponse:
        """Run `search` or `complete`, and return the full response.

        Args:
            query: An image, `Boxes`, the result of `detect`, or None.
            k: Maximum number of hits, from 1 to 1,000.
            describe: A description of the screen, of at most 500 characters.
            like: The id of a library screen to use as the query.
            looks: Weight of appearance against layout, from 0 (layout only) to 1. None selects the
                default.
            partial: Whether the query is a partial layout, as for `complete`.
            keep_duplicates: Whether to list near-duplicates as separate hits.
            count_matches: Whether to set `match_count`, the number of screens that match.
            progress: As for `read_text`, if `words` or `describe` has to wait for OCR.
            **filters: Constraints that every hit must meet: `words`, `colours`, `tone`, `kinds`,
                `without_kinds`, `style`, `tags`, `any_colours`, `any_kinds`, `any_styles` and
                `any_tags`. With `match_prefixes=True`, `words` also match the start of a word.

        Returns:
            The `hits`, with `suggestions` if `partial` is true.

        Raises:
            InvalidInput: The image cannot be decoded, or an argument is out of range.
            NotFound: The library, the query file or the screen `like` does not exist.
            Unusable: The library was indexed with other models.
        """
        return run_blocking_coroutine(
            library_operations.query_library(
                self._connection,
                query,
                k,
                describe=describe,
                like=like,
                looks=looks,
                partial=partial,
                keep_duplicates=keep_duplicates,
                count_matches=count_matches,
                progress=progress,
                filters=filters,
            )
        )

    def tag(
        self,
        ids: str | Iterable[str],
        add: str | Iterable[str] = (),
        *,
        remove: str | Iterable[str] = (),
    ) -> None:
        """Add and remove tags on screens.

        Args:
            ids: One screen id, or several.
            add: Tags to add.
            remove: Tags to remove.

        Raises:
            NotFound: An id is unknown. No screen is changed.
            InvalidInput: A tag is empty or too long, or there are too many.
        """
        run_blocking_coroutine(library_operations.tag_screens(self._connection, ids, add, remove))

    def duplicates(self) -> list[list[indexer_pb2.Screen]]:
        """Find the library's near-duplicate screens.

        Returns:
            Groups of screens that near-duplicate pairs connect.

        Raises:
            NotFound: The library does not exist.
            Unusable: The library was indexed with other models.
        """
        return run_blocking_coroutine(library_operations.list_duplicates(self._connection))

    def screens(
        self,
        *,
        order: ScreenOrder = "added",
        descending: bool = False,
        **filters: Unpack[ListFilters],
    ) -> list[indexer_pb2.Screen]:
        """List the library's screens.

        Args:
            order: "added", "name" for the file name, or "source" for the path. Text is compared
                without case, and numbers in it by value.
            descending: Whether to reverse the order.
            **filters: Conditions that every screen must meet: `tags`, `any_tags`, `directory` (a
                recorded directory as a string, or a local `Path`, at any depth), `name` (text in
                the file name) and `exclude_replaced`.

        Returns:
            Every matching screen. By default, oldest first.

        Raises:
            InvalidInput: `order` or a filter is invalid.
            NotFound: The library does not exist.

        Example:
            ```python
            screens = client.screens(name="login", order="name")
            ```
        """
        return run_blocking_coroutine(
            library_listing.list_screens(self._connection, order, descending, filters)
        )

    def list_screen_page(
        self,
        page_size: int = limits.MAX_PAGE_SIZE,
        page_token: str = "",
        *,
        order: ScreenOrder = "added",
        descending: bool = False,
        **filters: Unpack[ListFilters],
    ) -> indexer_pb2.ListScreensResponse:
        """List one page of `screens`. Changes to other screens never repeat or skip a screen.

        Args:
            page_size: Maximum number of screens, from 1 to 1,000.
            page_token: The previous page's `next_page_token`, or empty for the first page.
            order: As for `screens`.
            descending: Whether to reverse the order.
            **filters: As for `screens`.

        Returns:
            The `screens`, the `match_count` of all pages, and the `next_page_token`, which is empty
            on the last page.

        Raises:
            InvalidInput: An argument is invalid, or `page_token` is for another order.
            NotFound: The library does not exist.
        """
        return run_blocking_coroutine(
            library_listing.list_screen_page(
                self._connection, page_size, page_token, order, descending, filters
            )
        )

    def count_tags(self, **filters: Unpack[ListFilters]) -> dict[str, int]:
        """Count the searchable screens that have each tag.

        Args:
            **filters: Selects the screens to count, as for `screens`.

        Returns:
            The number of screens by tag, sorted by name.

        Raises:
            InvalidInput: A filter is invalid.
            NotFound: The library does not exist.
        """
        return run_blocking_coroutine(library_listing.count_tags(self._connection, filters))

    def count_directories(self, **filters: Unpack[ListFilters]) -> dict[str, int]:
        """Count the searchable screens that are directly in each source directory.

        Args:
            **filters: Selects the screens to count, as for `screens`.

        Returns:
            The number of screens by directory, sorted by name.

        Raises:
            InvalidInput: A filter is invalid.
            NotFound: The library does not exist.
        """
        return run_blocking_coroutine(library_listing.count_directories(self._connection, filters))

    def get(
        self, screen_id: str, *, include_image: bool = False, include_versions: bool = False
    ) -> indexer_pb2.GetScreenResponse:
        """Fetch one screen of the library.

        Args:
            screen_id: The `id` of a hit, screen or `IndexResult`.
            include_image: Whether to include the library's copy of the image.
            include_versions: Whether to include `earlier_versions`: the screens that its files
                contained before it, newest first.

        Returns:
            The `screen` with its `elements` and `thumbnail`, its `texts` once OCR has run, and its
            `image` if requested.

        Raises:
            NotFound: The library or the screen does not exist.
        """
        return run_blocking_coroutine(
            library_operations.get_screen(
                self._connection, screen_id, include_image, include_versions
            )
        )

    def delete(self, ids: str | Iterable[str]) -> None:
        """Delete screens from the library.

        Args:
            ids: One screen id, or several.

        Raises:
            NotFound: An id is unknown. No screen is deleted.
        """
        run_blocking_coroutine(library_operations.delete_screens(self._connection, ids))

    def describe(self) -> indexer_pb2.DescribeLibraryResponse:
        """Describe the library.

        Returns:
            Its size, its format version, the models that computed its vectors, and whether they are
            `outdated`.

        Raises:
            NotFound: The library does not exist.
        """
        return run_blocking_coroutine(library_operations.describe_library(self._connection))

    def read_text(
        self, *, include_outdated: bool = True, progress: ProgressCallback | None = None
    ) -> None:
        """Run OCR on the screens whose text is unread. A search with `words` does this first.

        Args:
            include_outdated: Whether to also replace the text that an earlier release recognised.
                A search never waits for that.
            progress: Called with the number of screens done and the total number.

        Raises:
            NotFound: The library does not exist.
        """
        run_blocking_coroutine(
            library_operations.read_text(
                self._connection, progress, include_outdated=include_outdated
            )
        )

    def reindex(self, *, progress: ProgressCallback | None = None) -> None:
        """Recompute the library's elements and vectors with the current models.

        After an interruption, another call resumes the work.

        Args:
            progress: Called with the number of screens done and the total number.

        Raises:
            NotFound: The library does not exist.
        """
        run_blocking_coroutine(library_operations.reindex_library(self._connection, progress))

    def upgrade(self, *, progress: ProgressCallback | None = None) -> None:
        """Reindex the library only if an earlier release's bundled models indexed it.

        `search` and `index` do this first. Call it to show progress, or to choose when it runs.

        Args:
            progress: Called with the number of screens done and the total number.

        Raises:
            DeadlineExceeded: One step exceeded the timeout. Another call resumes the work.
        """
        run_blocking_coroutine(library_operations.upgrade_library(self._connection, progress))

    def export_library(
        self,
        file: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: ProgressCallback | None = None,
    ) -> int:
        """Write every screen to a ZIP file. The library stays usable meanwhile.

        Args:
            file: The output path. It is written atomically, and only its owner can read it.
            overwrite: Whether to replace an existing file.
            progress: Called with the number of screens done and the total number.

        Returns:
            The number of screens written.

        Raises:
            InvalidInput: `file` exists and `overwrite` is false.
            NotFound: The library does not exist.
            Unusable: `file` cannot be written.
        """
        return run_blocking_coroutine(
            library_backup.export_library(self._connection, file, overwrite, progress)
        )

    def import_library(
        self,
        file: str | os.PathLike[str],
        *,
        progress: Callable[[IndexResult, int], object] | None = None,
    ) -> list[IndexResult]:
        """Add the screens of an export, with their paths, tags and text.

        It is safe to repeat, and it never replaces a screen that the library already has.

        Args:
            file: A ZIP file from `export_library`.
            progress: Called with each result and the total number.

        Returns:
            One result for each screen. A corrupt screen gets a result with an `error`, and does not
            stop the others.

        Raises:
            InvalidInput: `file` is corrupt, or is not an export.
            NotFound: `file` does not exist.
            Unusable: `file` has a newer format.
        """
        return run_blocking_coroutine(
            library_backup.import_library(self._connection, file, progress)
        )

    def close(self) -> None:
        """Close the connection to the server, or the in-process services."""
        run_blocking_coroutine(self._connection.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
