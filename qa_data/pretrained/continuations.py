"""How likely a causal language model finds several continuations of one text.

Any model can read the text once for each continuation. Some can share one pass, in which the text
is followed by all its continuations. A mask hides those from each other, and the positions of each
start where the text ends.
"""

import inspect
import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from latent_svm.pretrained import batches
from qa_data.pretrained.cached import Row

Continued = tuple[list[int], list[list[int]]]  # the tokens of a text, and of its continuations
_TEXT, _PADDING = -1, -2  # in place of a continuation's number
# The values of `model_type` for which the tests hold the shared pass equal to separate ones. It is
# wrong for a model with recurrent or convolutional layers, or one that counts positions itself.
SHARING = frozenset({"gemma", "gpt2", "gpt_neox", "llama", "mistral", "olmo2", "qwen2", "qwen3"})
_LONGEST_SHARED = 2048  # tokens; the mask grows with their square


def score_continuations(model: Any, inputs: Sequence[Continued]) -> list[Row]:
    """Return each continuation's log likelihood, over the square root of its length."""
    sharing = [_can_share(model.config, *entry) for entry in inputs]
    shared = iter(_in_one_pass(model, list(compress(inputs, sharing))))
    return [
        next(shared) if shares else _in_separate_passes(model, *entry)
        for shares, entry in zip(sharing, inputs, strict=True)
    ]


def _can_share(config: Any, text: list[int], continuations: list[list[int]]) -> bool:
    """Tell whether one pass can serve. Our mask would undo a model's sliding window."""
    lengths = list(map(len, continuations))
    window = getattr(config, "sliding_window", None) or math.inf
    return (
        config.model_type in SHARING
        and len(text) + max(lengths) <= window
        and len(text) + sum(lengths) <= _LONGEST_SHARED
    )


def _in_separate_passes(model: Any, text: list[int], continuations: list[list[int]]) -> Row:
    """Score each continuation alone. The padding comes last, so it needs no mask."""
    import torch

    can_skip = "logits_to_keep" in inspect.signature(model.forward).parameters
    scores = np.empty(len(continuations), np.float32)
    for some in batches(
        [len(text) + len(continuation) for continuation in continuations], model.device.type
    ):
        in_batch = [continuations[k] for k in some]
        kept = max(map(len, in_batch))
        padded = [
            text + continuation + [0] * (kept - len(continuation)) for continuation in in_batch
        ]
        tokens = torch.tensor(padded, device=model.device)
        skipping = {"logits_to_keep": kept} if can_skip else {}
        with torch.inference_mode():
            out = model(tokens[:, :-1], use_cache=False, **skipping)
            found = _chances_of(tokens[:, -kept:], out.logits)
        for k, continuation, row in zip(some, in_batch, found, strict=True):
            scores[k] = row[: len(continuation)].sum() / math.sqrt(len(continuation))
    return scores


def _chances_of(following: Any, logits: Any) -> Any:
    """Return the log probabilities of the tokens that follow the last places of each row."""
    chances = logits[:, -following.shape[1] :].float().log_softmax(-1)
    return chances.gather(-1, following[..., None])[..., 0].cpu().numpy()


def _in_one_pass(model: Any, inputs: Sequence[Continued]) -> list[Row]:
    import torch

    laid = [_laid_out(*entry) for entry in inputs]
    rows: dict[int, Row] = {}
    for some in batches([len(table) for table in laid], model.device.type):
        tables = np.zeros((len(some), len(laid[some[0]]), 4), np.int64)
        tables[..., 2] = _PADDING
        for table, k in zip(tables, some, strict=True):
            table[len(table) - len(laid[k]) :] = laid[k]
        kept = int((tables[..., 2] >= 0).sum(axis=1).max())
        token, position, part, following = torch.tensor(tables, device=model.device).unbind(-1)
        seen = ((part[:, None] == part[..., None]) | (part[:, None] == _TEXT)).tril()
        mask = torch.zeros_like(seen, dtype=model.dtype).masked_fill(
            ~seen, torch.finfo(model.dtype).min
        )
        with torch.inference_mode():
            out = model(
                token, attention_mask=mask[:, None], position_ids=position, logits_to_keep=kept
            )
            found = _chances_of(following[:, -kept:], out.logits)
        for k, chances, parts in zip(some, found, tables[:, -kept:, 2], strict=True):
            totals = np.bincount(parts[parts >= 0], chances[parts >= 0])
            rows[k] = (totals / np.sqrt(np.bincount(parts[parts >= 0]))).astype(np.float32)
    return [rows[k] for k in range(len(inputs))]


def _laid_out(text: list[int], continuations: list[list[int]]) -> list[tuple[int, int, int, int]]:
    """Return each place's token, position and continuation, and the token to predict."""
    *shared, last = text
    table = [(token, at, _TEXT, 0) for at, token in enumerate(shared)]
    for number, continuation in enumerate(continuations):
        steps = enumerate(zip([last, *continuation], continuation, strict=False), len(shared))
        table += [(token, at, number, following) for at, (token, following) in steps]
    return table
