"""A reader is a pretrained language model that is shown some evidence and scores the options.

An encoder-decoder, such as Flan-T5, sees the options lettered, and the letters' logits are
compared. A causal model is not shown them: each option is scored as its continuation of the
question.
"""

import string
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from latent_svm.pretrained import batches, config_of, int8_model, model_in, tokenizer_in
from qa_data.errors import InputError
from qa_data.pretrained.cached import CachedModel, Row
from qa_data.pretrained.continuations import score_continuations
from qa_data.pretrained.prompts import Prompt, fitted, spelled

# The values of `model_type` that are converted. Any other model runs in torch.
CONVERTED = frozenset({"t5", "mt5", "bert"})
DEFAULT_READER = "google/flan-t5-large"
_LONGEST = 1024  # tokens of a prompt
_OPTIONS_SHARE = 0.75  # of those, at most
_WIDTH_TO_VERIFY = 1024  # that of flan-t5-large, which the verdicts' thresholds were chosen with


class Reader(CachedModel):
    name_in_versions = "reader"
    inputs_at_once = 256
    libraries = ("ctranslate2",)

    def __init__(self, name: str = DEFAULT_READER, device: str = "auto", n_jobs: int = -1) -> None:
        super().__init__(name, device)
        self._config, self._n_jobs = config_of(name, self.folder), n_jobs
        self._lettered = bool(self._config.get("is_encoder_decoder"))
        self._longest = min(_LONGEST, self._config.get("max_position_embeddings") or _LONGEST)
        kinds = " ".join(map(str, self._config.get("architectures") or ()))
        if not self._lettered and "CausalLM" not in kinds and "LMHead" not in kinds:
            raise InputError(
                f"{name} writes no text, so it cannot be a reader; choose an instruction-tuned "
                "encoder-decoder or a causal language model."
            )

    def read(self, prompts: Sequence[Prompt]) -> list[Row]:
        """Return the options' log probabilities for each prompt. Their order does not matter."""
        shown = [prompt._replace(options=sorted(set(prompt.options))) for prompt in prompts]
        run = self._letter_logits if self._lettered else self._continuations
        rows = self.rows(
            shown, lambda some: run([Prompt(*sorted_prompt) for sorted_prompt in some]), "Reading"
        )
        return [
            log_softmax(row)[list(map(sorted_prompt.options.index, prompt.options))]
            for row, sorted_prompt, prompt in zip(rows, shown, prompts, strict=True)
        ]

    @property
    def verifies(self) -> bool:
        """Whether `verify` can be relied on. It takes a large model that follows instructions."""
        return self._lettered and self._config.get("d_model", 0) >= _WIDTH_TO_VERIFY

    def verify(self, prompts: Sequence[Prompt]) -> list[float]:
        """Return the log odds that each prompt's only option is a correct answer."""
        rows = self.rows([{"verify": p} for p in prompts], self._yes_or_no, "Verifying options")
        return [float(np.logaddexp(*row[:2]) - np.logaddexp(*row[2:])) for row in rows]

    def _yes_or_no(self, inputs: list[Any]) -> Iterator[Row]:
        prompts = [Prompt(*entry["verify"]) for entry in inputs]
        ids = [self._fitted(p, partial(_to_verify, p.options[0])) for p in prompts]
        words = [self._tokens(word, special=False)[0] for word in ("yes", "Yes", "no", "No")]
        return (row - row.max() for row in self._first_logits(ids, words))

    def _tokens(self, text: str, special: bool = True) -> list[int]:
        tokenizer = tokenizer_in(self.folder)
        return list(tokenizer(spelled(text, tokenizer), add_special_tokens=special)["input_ids"])

    def _fitted(
        self, prompt: Prompt, write: Callable[[str, str], str], following: int = 0
    ) -> list[int]:
        """Return the tokens of what `write` makes of the evidence and the question.

        They leave room for `following` more. An option is never cut.
        """

        def count(evidence: str, question: str) -> int:
            return len(self._tokens(write(evidence, question))) + following

        if (needed := count("", "")) > (most := int(_OPTIONS_SHARE * self._longest)):
            raise InputError(
                f'The options of "{prompt.question[-60:]}" take {needed} tokens, and {self.name} '
                f"has room for {most}; shorten them, or use other features."
            )
        return self._tokens(write(*fitted(prompt, count, self._longest)))

    @cached_property
    def _letters(self) -> dict[str, int]:
        """The letters that the model writes as one token, with those tokens. T5 lacks X and Y."""
        tokens = {letter: self._tokens(letter, special=False) for letter in string.ascii_uppercase}
        return {letter: ids[0] for letter, ids in tokens.items() if len(ids) == 1}

    def _letter_logits(self, prompts: list[Prompt]) -> Iterator[Row]:
        counts = [len(prompt.options) for prompt in prompts]
        if max(counts) > len(self._letters):
            raise InputError(
                f"A question has {max(counts)} options, and {self.name} reads at most "
                f"{len(self._letters)}; use other features, or a causal language model as reader."
            )
        ids = [self._fitted(p, partial(_lettered, list(self._letters), p.options)) for p in prompts]
        rows = self._first_logits(ids, list(self._letters.values()))
        return (row[:count] - row[:count].max() for row, count in zip(rows, counts, strict=True))

    def _first_logits(self, ids: list[list[int]], wanted: list[int]) -> list[Row]:
        """Return the logits of the `wanted` tokens as the first of each input's reply."""
        in_int8 = self.device == "cpu" and self._config.get("model_type") in CONVERTED
        run = self._first_logits_in_int8 if in_int8 else self._first_logits_in_torch
        rows: dict[int, Row] = {}
        for some in batches(list(map(len, ids)), self.device):
            rows.update(zip(some, run([ids[k] for k in some], wanted), strict=True))
        return [rows[k] for k in range(len(ids))]

    def _first_logits_in_int8(self, ids: list[list[int]], wanted: list[int]) -> Any:
        results = int8_model(self.folder, self.version, "Translator", self._n_jobs).translate_batch(
            list(map(tokenizer_in(self.folder).convert_ids_to_tokens, ids)),
            beam_size=1,
            min_decoding_length=0,
            max_decoding_length=1,
            return_logits_vocab=True,
            return_end_token=True,
        )
        return [np.array(result.logits[0][0])[wanted] for result in results]

    def _first_logits_in_torch(self, ids: list[list[int]], wanted: list[int]) -> Any:
        import torch

        model = model_in(self.folder, "AutoModelForSeq2SeqLM", self.device)
        batch = tokenizer_in(self.folder).pad({"input_ids": ids}, return_tensors="pt")
        start = torch.full((len(ids), 1), model.config.decoder_start_token_id, device=model.device)
        with torch.inference_mode():
            out = model(**batch.to(model.device), decoder_input_ids=start, use_cache=False)
        return out.logits[:, 0, wanted].float().cpu().numpy()

    def _continuations(self, prompts: list[Prompt]) -> list[Row]:
        questions = []
        for prompt in prompts:
            options = [self._tokens(f" {option}", special=False) for option in prompt.options]
            questions.append((self._fitted(prompt, _unanswered, max(map(len, options))), options))
        model = model_in(self.folder, "AutoModelForCausalLM", self.device)
        return score_continuations(model, questions)


def _lettered(letters: Sequence[str], options: Sequence[str], evidence: str, question: str) -> str:
    pairs = zip(letters, options, strict=False)
    listed = "\n".join(f"{letter}) {option}" for letter, option in pairs)
    return f"{evidence}\nQ: {question}\n{listed}\nAnswer with the letter."


def _to_verify(option: str, evidence: str, question: str) -> str:
    return f"{evidence}\nQuestion: {question}\nAnswer: {option}\nIs this answer correct?"


def _unanswered(evidence: str, question: str) -> str:
    return f"{evidence}\nQuestion: {question}\nAnswer:".strip()
