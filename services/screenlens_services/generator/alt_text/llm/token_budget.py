"""Selects, from a model's responses, a token limit that lets it finish."""

from collections.abc import Awaitable, Callable, Mapping

from screenlens_services.generator.alt_text.llm.chat import (
    REASONING_PARAMETERS,
    SHORT_PARAMETERS,
    Completion,
    CompletionError,
    ParameterError,
)

SendRequest = Callable[[Mapping[str, int]], Awaitable[Completion]]


class TokenBudget:
    """The observed token needs of one model, shared by concurrent requests on one event loop."""

    def __init__(self) -> None:
        self._needs_reasoning_limit = False
        self._completes_without_reasoning = False
        self._rejects_reasoning_limit = False

    async def complete(self, send_request: SendRequest) -> str:
        """Return the completion's text, calling `send_request(parameters)` up to three times.

        Raises:
            CompletionError: If a request failed, or the model did not finish within the largest
                limit.
        """
        if not self._needs_reasoning_limit and (short := await self._try_short_limit(send_request)):
            return short.text
        completion = await self._send_with_reasoning_limit(send_request)
        if completion.is_truncated and not (completion.has_reasoning and completion.text):
            raise CompletionError("the response was truncated at the token limit")
        if completion.has_reasoning:
            self._needs_reasoning_limit = True
        else:
            self._completes_without_reasoning = True
        return completion.text

    async def _try_short_limit(self, send_request: SendRequest) -> Completion | None:
        """Return None if the request must be repeated with a larger limit."""
        try:
            completion = await send_request(SHORT_PARAMETERS)
        except ParameterError:
            self._needs_reasoning_limit = True
            return None
        if not completion.is_truncated:
            self._completes_without_reasoning |= not completion.has_reasoning
            return completion
        if completion.has_reasoning:
            self._needs_reasoning_limit = True
            return None
        # A verbose response and reasoning after a pre-filled <think> look the same when truncated.
        return completion if self._completes_without_reasoning else None

    async def _send_with_reasoning_limit(self, send_request: SendRequest) -> Completion:
        if not self._rejects_reasoning_limit:
            try:
                return await send_request(REASONING_PARAMETERS)
            except ParameterError:
                pass
        # Without a limit, the server allows the context length minus the prompt's length.
        completion = await send_request({})
        self._rejects_reasoning_limit = True
        return completion
