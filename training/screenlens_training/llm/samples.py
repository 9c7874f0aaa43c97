"""Class-balanced fine-tuning chats, built with the prompt that inference uses."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from screenlens_services.generator.alt_text.llm import prompts, response_parsing
from screenlens_services.generator.alt_text.llm.chat import CompletionError, Messages
from screenlens_training.icons.dataset import CaptionedIcon


def build_balanced_chats(
    rows: Sequence[CaptionedIcon], icon_names: Sequence[str], max_per_class: int, seed: int
) -> list[Messages]:
    """Build distinct, shuffled chats, with at most `max_per_class` for each icon class.

    Args:
        rows: The captioned icons. Those with no context or an invalid caption are skipped.
        icon_names: Each row's predicted class. The empty name counts as one class.
        max_per_class: Maximum number of chats per class.
        seed: Random seed.
    """
    classes: dict[str, dict[str, Messages]] = defaultdict(dict)
    for row, name in zip(rows, icon_names, strict=True):
        # Skip captions that inference would reject as responses.
        with suppress(CompletionError):
            caption = response_parsing.parse_label(response_parsing.extract_first_line(row.caption))
            if prompts.has_context(row.icon, name):
                chat = [
                    *prompts.build_label_prompt(row.icon, name),
                    {"role": "assistant", "content": caption},
                ]
                classes[name][json.dumps(chat)] = chat
    rng = random.Random(seed)
    chats = [
        chat
        for members in classes.values()
        for chat in rng.sample(list(members.values()), min(max_per_class, len(members)))
    ]
    rng.shuffle(chats)
    return chats


def serialize_chats(chats: Sequence[Messages]) -> str:
    """Return `chats` as JSON Lines, with one `{"messages": [...]}` object per chat."""
    return "".join(f"{json.dumps({'messages': chat})}\n" for chat in chats)
