"""Fine-tuning of a chat model, with the loss computed only on its completions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer

from screenlens.common.errors import InvalidInput
from screenlens_services.generator.alt_text.llm.chat import Messages
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network

BATCH_SIZE = 8
_BATCHES_PER_BUCKET = 16


class TokenizedChat(NamedTuple):
    """A chat's tokens. The first `prompt_length` are the prompt, and the rest the completion."""

    token_ids: list[int]
    prompt_length: int


def count_steps(chat_count: int, epochs: int) -> int:
    """Return the number of batches in `epochs` passes over `chat_count` chats."""
    return epochs * -(-chat_count // BATCH_SIZE)


def train_chat_model(
    base_model: str, chats: Sequence[Messages], schedule: TrainingSchedule, output_directory: Path
) -> None:
    """Fine-tune a chat model, save it in bfloat16, and delete the checkpoint.

    Args:
        base_model: A Hugging Face model name or a local directory.
        chats: Conversations whose last message is the expected completion.
        schedule: The run's settings.
        output_directory: Where the model and tokenizer are saved.

    Raises:
        InvalidInput: If the model cannot be loaded or its chat template is unsuitable.
    """
    tokenizer, model = _load_chat_model(base_model)
    examples = [encode_chat(tokenizer, chat) for chat in chats]
    device = get_training_device()
    model.to(device)
    # A few hundred labels would update only their own words' embeddings, for a fifth of the memory.
    model.get_input_embeddings().requires_grad_(False)

    def compute_batch_loss(rng: np.random.Generator) -> Tensor:
        # fit_network seeds each step's generator with [run seed, step index].
        seeds: Any = rng.bit_generator.seed_seq
        with use_mixed_precision(device):
            return compute_completion_loss(model, get_batch(examples, *seeds.entropy), device)

    fit_network(model, compute_batch_loss, schedule)
    partial_directory = output_directory.with_suffix(".partial")
    model.to(torch.bfloat16).save_pretrained(partial_directory)
    tokenizer.save_pretrained(partial_directory)
    partial_directory.replace(output_directory)
    schedule.checkpoint_path.unlink()


def encode_chat(tokenizer: Any, chat: Messages) -> TokenizedChat:
    """Tokenize `chat`, raising `InvalidInput` if its prompt is not a prefix of the full text."""
    prompt, full_text = (
        tokenizer.apply_chat_template(messages, add_generation_prompt=is_prompt, tokenize=False)
        for messages, is_prompt in ((chat[:-1], True), (chat, False))
    )
    if not full_text.startswith(prompt):
        raise InvalidInput("this model's chat template rewrites the prompt once it is answered")
    # Tokenized separately, as at inference, so that no token spans the boundary.
    prompt_ids, completion_ids = (
        tokenizer.encode(text, add_special_tokens=False)
        for text in (prompt, full_text.removeprefix(prompt).rstrip())
    )
    return TokenizedChat(prompt_ids + completion_ids, len(prompt_ids))


def get_batch(examples: Sequence[TokenizedChat], seed: int, step: int) -> list[TokenizedChat]:
    """Return a step's batch. An epoch has each example once, bucketed by length to cut padding."""
    epoch, batch_index = divmod(step, count_steps(len(examples), 1))
    rng = np.random.default_rng([seed, epoch])
    order, bucket_size = rng.permutation(len(examples)), BATCH_SIZE * _BATCHES_PER_BUCKET
    start = rng.permutation(count_steps(len(examples), 1))[batch_index] * BATCH_SIZE
    bucket = (examples[index] for index in order[start - start % bucket_size :][:bucket_size])
    return sorted(bucket, key=lambda example: len(example.token_ids))[start % bucket_size :][
        :BATCH_SIZE
    ]


def compute_completion_loss(
    model: Any, batch: Sequence[TokenizedChat], device: torch.device
) -> Tensor:
    """Return the mean cross-entropy of the batch's completion tokens."""
    # Attention is causal, so right padding needs no mask.
    tokens = pad_sequence([torch.tensor(chat.token_ids) for chat in batch], batch_first=True).to(
        device
    )
    is_completion = torch.zeros_like(tokens, dtype=torch.bool)
    for row, example in zip(is_completion, batch, strict=True):
        row[example.prompt_length : len(example.token_ids)] = True
    positions = is_completion.any(0).nonzero()[:, 0]
    logits = model(tokens, logits_to_keep=positions - 1, use_cache=False).logits
    return functional.cross_entropy(
        logits[is_completion[:, positions]].float(), tokens[is_completion]
    )


def _load_chat_model(base_model: str) -> tuple[Any, Any]:
    try:
        tokenizer = AutoTokenizer.from_pretrained(base_model, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise InvalidInput(
                f"{base_model} has no chat template: name an instruction-tuned model"
            )
        return tokenizer, AutoModelForCausalLM.from_pretrained(
            base_model, dtype=torch.float32, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InvalidInput(f"{base_model} cannot be loaded as a chat model: {cause}") from None
