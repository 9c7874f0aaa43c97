"""Icon labelling with an LLM. If a request fails, the offline label is returned with the error."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

from screenlens.common.errors import Unavailable
from screenlens.common.llm_config import LanguageModel
from screenlens_services.generator.alt_text.icon import Icon, IconLabeller, Label
from screenlens_services.generator.alt_text.llm import chat, prompts, response_parsing
from screenlens_services.generator.alt_text.llm.cache import ResponseCache, hash_request
from screenlens_services.generator.alt_text.llm.chat import CompletionError, Messages
from screenlens_services.generator.alt_text.llm.endpoint import ChatEndpoint

MAX_CONSECUTIVE_FAILURES = 5
"""After this many consecutive requests exhaust their retries, a batch sends no more."""
_DEADLINE_MARGIN_SECONDS, _DEADLINE_MARGIN_FRACTION = 2, 0.1
_CLOSED_MESSAGE = "the language model's connection has been closed"


class LlmLabeller:
    """An `IconLabeller` that sends each icon's context to an LLM.

    The calls of all threads share one event loop, and so one limit on concurrent requests.

    Args:
        settings: The endpoint, the models and the limits.
        offline: Supplies each icon's class, the basis of its confidence and its fallback label.
    """

    def __init__(self, settings: LanguageModel, offline: IconLabeller) -> None:
        self._settings, self._offline = settings, offline
        self._endpoint = ChatEndpoint(settings)
        cache_directory = settings.cache_folder()
        self._cache = None if cache_directory is None else ResponseCache(cache_directory)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def label_icons(
        self, icons: Sequence[Icon], check_deadline: Callable[[], float]
    ) -> list[Label]:
        """Return one label for each icon, shortly before the deadline at the latest.

        Returning early preserves the responses received so far.

        Raises:
            Unavailable: If the labeller has been closed.
        """
        if self._loop.is_closed():
            raise Unavailable(_CLOSED_MESSAGE)
        offline_labels = self._offline.label_icons(icons, check_deadline)
        remaining_seconds = check_deadline()
        deadline = (
            time.monotonic()
            + remaining_seconds
            - min(_DEADLINE_MARGIN_SECONDS, remaining_seconds * _DEADLINE_MARGIN_FRACTION)
        )
        batch = _LabelBatch(self._settings, self._endpoint, self._cache, deadline)
        future = asyncio.run_coroutine_threadsafe(
            batch.label_icons(icons, offline_labels), self._loop
        )
        try:
            return future.result()
        except CancelledError:
            raise Unavailable(_CLOSED_MESSAGE) from None
        finally:
            future.cancel()

    def close(self) -> None:
        """Cancel pending requests, close the connections and stop the event loop."""
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._shutdown_tasks(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _shutdown_tasks(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._endpoint.close()
        await self._loop.shutdown_asyncgens()


class _LabelBatch:
    """The requests of one call. Each distinct request is sent once, and none after an abort."""

    def __init__(
        self,
        settings: LanguageModel,
        endpoint: ChatEndpoint,
        cache: ResponseCache | None,
        deadline: float,
    ) -> None:
        self._settings, self._endpoint, self._cache = settings, endpoint, cache
        self._deadline = deadline
        self._tasks_by_hash: dict[bytes, asyncio.Task[str]] = {}
        self._consecutive_failures = 0
        self._abort_reason = ""

    async def label_icons(
        self, icons: Sequence[Icon], offline_labels: Sequence[Label]
    ) -> list[Label]:
        """Label `icons` concurrently. Those unfinished at the deadline get offline labels."""
        labels = [
            label if label.decorative else _with_error(label, "the call exceeded its timeout")
            for label in offline_labels
        ]
        pending_indices = (
            index for index, label in enumerate(offline_labels) if not label.decorative
        )

        async def run_worker() -> None:
            for index in pending_indices:
                labels[index] = await self._label_icon(icons[index], offline_labels[index])
                # Yield to the event loop, so the timeout fires even if no icon needs a request.
                await asyncio.sleep(0)

        with suppress(TimeoutError):
            async with asyncio.timeout(self._deadline - time.monotonic()):
                await asyncio.gather(*(run_worker() for _ in range(self._settings.concurrency)))
        return labels

    async def _label_icon(self, icon: Icon, offline_label: Label) -> Label:
        name, vision_model = offline_label.name, self._settings.vision_model
        if vision_model and icon.pixels is not None:
            try:
                name = (
                    await self._request_deduplicated(
                        vision_model,
                        prompts.build_vision_prompt(icon.pixels),
                        response_parsing.parse_icon_name,
                    )
                    or name
                )
            except CompletionError as error:
                return _with_error(offline_label, str(error), "vision")
        if not prompts.has_context(icon, name):
            return offline_label
        try:
            text = await self._request_deduplicated(
                self._settings.model,
                prompts.build_label_prompt(icon, name),
                response_parsing.parse_label,
            )
        except CompletionError as error:
            return _with_error(offline_label, str(error))
        return Label(text, response_parsing.estimate_confidence(text, icon, offline_label), name)

    async def _request_deduplicated(
        self, model: str, messages: Messages, parse: Callable[[str], str]
    ) -> str:
        request_hash = hash_request(
            self._endpoint.url, model, messages, chat.SHORT_PARAMETERS, chat.REASONING_PARAMETERS
        )
        if request_hash not in self._tasks_by_hash:
            self._tasks_by_hash[request_hash] = asyncio.create_task(
                self._fetch_response(request_hash, model, messages, parse)
            )
        return await self._tasks_by_hash[request_hash]

    async def _fetch_response(
        self, request_hash: bytes, model: str, messages: Messages, parse: Callable[[str], str]
    ) -> str:
        if self._cache and (cached_line := self._cache.get(request_hash)) is not None:
            return parse(cached_line)
        if self._abort_reason:
            raise CompletionError(self._abort_reason)
        try:
            line = response_parsing.extract_first_line(
                await self._endpoint.request_completion(model, messages, self._deadline)
            )
        except (chat.TransientError, chat.PermanentError) as error:
            self._consecutive_failures += 1
            if (
                isinstance(error, chat.PermanentError)
                or self._consecutive_failures >= MAX_CONSECUTIVE_FAILURES
            ):
                self._abort_reason = str(error)
            raise
        self._consecutive_failures = 0
        result = parse(line)
        if self._cache:
            self._cache.put(request_hash, line)
        return result


def _with_error(offline_label: Label, reason: str, role: str = "language") -> Label:
    return replace(offline_label, error=f"no answer from the {role} model: {reason}")
