"""The settings of a language model that writes alt text."""

import os
import re
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import MAX_TIMEOUT_SECONDS, require_between
from screenlens.common.paths import require_nonempty_paths

KEY_VARIABLE = "SCREENLENS_LLM_KEY"
_URL_EXAMPLE = "such as http://127.0.0.1:8080/v1"
# Only values that cannot be a secret, since the HTTP library logs each request's URL.
_AZURE_QUERY = re.compile(
    r"api-version=([0-9]{4}-[0-9]{2}-[0-9]{2}(-preview)?|preview|latest|v[0-9])"
)


@dataclass(frozen=True)
class LanguageModel:
    """A language model behind an OpenAI-compatible endpoint, local or hosted.

    Raises:
        InvalidInput: The URL, a model name or the key is malformed, or a number is out of range.
    """

    url: str
    """The base URL, before `/chat/completions`, with `?api-version=...` for Azure."""
    model: str
    """The model's name at the endpoint."""
    _: KW_ONLY
    vision_model: str | None = None
    """A model at the same endpoint that classifies each icon. If None, no image is sent."""
    key: str | None = field(default=None, repr=False)
    """The API key. None reads SCREENLENS_LLM_KEY, and "" sends no key."""
    timeout: float = 30
    """Seconds for each attempt."""
    retries: int = 2
    """The number of further attempts after a transient error."""
    concurrency: int = 4
    """The maximum number of requests in flight, over all calls."""
    cache: bool | str | os.PathLike[str] = True
    """A directory for cached responses, True for the user's cache directory, or False for none."""

    def __post_init__(self) -> None:
        _require_url(self.url)
        if not isinstance(self.cache, bool):
            require_nonempty_paths(cache=self.cache)
        for name in (self.model, self.vision_model):
            if name is not None and not (name.strip() and name.isprintable()):
                raise InvalidInput(f"a model name must be printable and not blank, not {name!a}")
        require_between("the language model's timeout", self.timeout, 0.01, MAX_TIMEOUT_SECONDS)
        require_between("the language model's retries", self.retries, 0, 10)
        require_between("the language model's concurrency", self.concurrency, 1, 64)
        if not re.fullmatch(r"[!-~]*", self.secret()):
            raise InvalidInput("the language model's key must be ASCII, with no space inside it")

    def secret(self) -> str:
        """Return the API key, from `key` or the environment. Empty if there is none."""
        return (os.environ.get(KEY_VARIABLE, "") if self.key is None else self.key).strip()

    def cache_folder(self) -> Path | None:
        """Return the directory of the response cache, or None if caching is disabled."""
        from platformdirs import user_cache_path

        if isinstance(self.cache, bool):
            return user_cache_path("screenlens", appauthor=False) if self.cache else None
        return Path(self.cache).expanduser()


def _require_url(url: str) -> None:
    # No message repeats the URL, since someone may have put a key in it.
    if re.search(r"[@#]", url):
        raise InvalidInput(
            f"the language model's URL cannot hold @ or #: a key goes in {KEY_VARIABLE}"
        )
    _, separator, query = url.strip().partition("?")
    if separator and not _AZURE_QUERY.fullmatch(query):
        raise InvalidInput(
            "the only query allowed in the language model's URL is Azure's api-version, "
            f"as in ?api-version=2024-10-21: a key goes in {KEY_VARIABLE}"
        )
    try:
        parts = urlsplit(url.strip())
        is_absolute = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_absolute = False
    if not is_absolute or re.search(r"\s", url.strip()) or not url.strip().isprintable():
        raise InvalidInput(
            f"the language model's URL must be an absolute http or https URL, {_URL_EXAMPLE}"
        )
