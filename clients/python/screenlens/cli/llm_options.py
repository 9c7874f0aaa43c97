"""The `--llm` options, declared once for every command that can use a language model."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from screenlens.common.errors import InvalidInput
from screenlens.common.llm_config import KEY_VARIABLE, LanguageModel

# By `LanguageModel` field: the type, flag, metavar and help. No option takes the API key.
_OPTIONS = {
    "url": (
        str,
        "--llm-url",
        "URL",
        f"An OpenAI-compatible endpoint. The API key is read from {KEY_VARIABLE}.",
    ),
    "model": (str, "--llm", "NAME", "The endpoint's model that writes alt text."),
    "vision_model": (
        str,
        "--llm-vision",
        "NAME",
        "The endpoint's vision model, which receives each icon's image and names it.",
    ),
    "timeout": (
        float,
        "--llm-timeout",
        "SECONDS",
        f"Timeout of each attempt. [default: {LanguageModel.timeout}]",
    ),
    "retries": (
        int,
        "--llm-retries",
        "N",
        f"Retries after the first attempt. [default: {LanguageModel.retries}]",
    ),
    "concurrency": (
        int,
        "--llm-concurrency",
        "N",
        f"Maximum concurrent requests. [default: {LanguageModel.concurrency}]",
    ),
    "cache": (
        str,
        "--llm-cache",
        "DIR|off",
        "Response cache. [default: in the user cache directory]",
    ),
}
_PARAMETERS = [
    inspect.Parameter(
        f"llm_{field}",
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None,
        annotation=Annotated[
            value_type | None, typer.Option(flag, metavar=metavar, help=help_text)
        ],
    )
    for field, (value_type, flag, metavar, help_text) in _OPTIONS.items()
]


def add_language_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a Typer command's `language_model` parameter with the `--llm` options.

    The command receives the `LanguageModel` that the options describe, or None if none is set.
    """

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        settings = {field: arguments.pop(f"llm_{field}") for field in _OPTIONS}
        command(**arguments, language_model=build_language_model(**settings))

    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())
    index = list(signature.parameters).index("language_model")
    parameters[index : index + 1] = _PARAMETERS
    run_command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def build_language_model(**option_values: Any) -> LanguageModel | None:
    """Build a `LanguageModel` from option values, keyed by field name, of which None means unset.

    Returns:
        None if no option is set.

    Raises:
        InvalidInput: An option is set, and `--llm-url` or `--llm` is not.
    """
    settings = {field: value for field, value in option_values.items() if value is not None}
    if not settings:
        return None
    if "url" not in settings or "model" not in settings:
        raise InvalidInput("a language model needs both --llm-url and --llm")
    if settings.get("cache") == "off":
        settings["cache"] = False
    return LanguageModel(**settings)
