"""Readers and the reranker, against the same models run plainly in float32."""

import shutil
import warnings

import numpy as np
import pytest
import torch
import transformers

from latent_svm.pretrained import folders, int8_model, tokenizer_in
from qa_data import InputError
from qa_data.pretrained import (
    DEFAULT_RERANKER,
    DEFAULT_VECTORS,
    CrossEncoder,
    Prompt,
    Reader,
    Reranker,
    SentenceVectors,
    WordVectors,
    find_model,
    readers,
)
from qa_data.pretrained.prompts import spelled
from qa_data.runtime import cache_folder

SMALL, CAUSAL = "google/flan-t5-small", "distilbert/distilgpt2"
PROMPTS = [
    Prompt("Ida bought a blue kite at the harbor.", "What did Ida buy?", ["a boat", "a kite"]),
    Prompt("Tom slept.", "Who slept?", ["Ann", "Nobody at all in the house", "Tom"]),
]


def plainly(name, kind):
    folder = find_model(name, download=True)
    model = getattr(transformers, kind).from_pretrained(folder, dtype=torch.float32).eval()
    return transformers.AutoTokenizer.from_pretrained(folder), model.requires_grad_(False)


@pytest.mark.parametrize("converted", [{"t5"}, set()], ids=["int8", "torch"])
def test_letters_have_the_chances_of_the_plain_model(converted, monkeypatch, tmp_path):
    if not converted:
        monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    monkeypatch.setattr(readers, "CONVERTED", converted)
    tokenizer, model = plainly(SMALL, "AutoModelForSeq2SeqLM")
    for prompt, chances in zip(PROMPTS, Reader(SMALL, "cpu").read(PROMPTS), strict=True):
        letters = "ABC"[: len(prompt.options)]
        listed = "".join(
            f"{k}) {option}\n" for k, option in zip(letters, prompt.options, strict=True)
        )
        text = f"{prompt.evidence}\nQ: {prompt.question}\n{listed}Answer with the letter."
        asked = tokenizer(text, return_tensors="pt")
        logits = model(**asked, decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
        wanted = logits[tokenizer.convert_tokens_to_ids([f"\u2581{k}" for k in letters])]
        np.testing.assert_allclose(
            np.exp(chances), wanted.softmax(0), atol=0.2 if converted else 0.05
        )
        assert chances.argmax() == len(letters) - 1


def test_a_shared_prefix_gives_what_each_continuation_does_alone():
    tokenizer, model = plainly(CAUSAL, "AutoModelForCausalLM")
    for prompt, chances in zip(PROMPTS, Reader(CAUSAL, "cpu").read(PROMPTS), strict=True):
        start = tokenizer(f"{prompt.evidence}\nQuestion: {prompt.question}\nAnswer:").input_ids
        scores = []
        for option in prompt.options:
            own = tokenizer(f" {option}").input_ids
            logs = model(torch.tensor([start + own])).logits[0, len(start) - 1 :].log_softmax(-1)
            scores.append(logs[range(len(own)), own].sum() / len(own) ** 0.5)
        np.testing.assert_allclose(chances, torch.stack(scores).log_softmax(0), atol=0.25)


def test_the_order_of_the_options_makes_no_difference():
    turned = PROMPTS[1]._replace(options=PROMPTS[1].options[::-1])
    one, other = Reader(SMALL).read([PROMPTS[1], turned])
    assert one.tolist() == other[::-1].tolist()


def test_the_reranker_scores_as_the_plain_model_does_and_mends_its_conversion():
    pairs = [
        ("What do bees make?", text) for text in ("Bees make honey.", "Iron rusts in damp air.")
    ]
    tokenizer, model = plainly(DEFAULT_RERANKER, "AutoModelForSequenceClassification")
    plain = [model(**tokenizer(*pair, return_tensors="pt")).logits.item() for pair in pairs]
    int8_model.cache_clear()
    np.testing.assert_allclose(Reranker(device="cpu").score(pairs), plain, atol=0.4)
    small = [p for p in (cache_folder() / "int8").glob("*/model.bin") if p.stat().st_size < 4e7]
    assert small
    for weights in small:  # a tagger's encoder may be there too
        weights.write_bytes(weights.read_bytes()[:100_000])
    int8_model.cache_clear()
    assert Reranker(device="cpu").score([("Who makes honey?", "Bees make honey.")])[0] > 5


def test_a_reader_may_be_a_folder(tmp_path):
    shutil.copytree(find_model(CAUSAL, download=True), tmp_path / "own")
    own, named = (Reader(str(name)).read(PROMPTS[:1])[0] for name in (tmp_path / "own", CAUSAL))
    np.testing.assert_allclose(own, named, atol=0.1)


def test_what_cannot_be_read_is_refused_or_named():
    with pytest.raises(InputError, match="writes no text"):
        Reader(DEFAULT_VECTORS)
    with pytest.raises(InputError, match="choose a reranker"):
        Reranker(DEFAULT_VECTORS)
    with pytest.raises(InputError, match=r"25 options, and .* reads at most 24"):
        Reader(SMALL).read([Prompt("", "Which?", list(map(str, range(25))))])
    for name in (SMALL, CAUSAL):
        with pytest.raises(InputError, match=r'options of "Which\?" take .* room for 768'):
            Reader(name).read([Prompt("", "Which?", ["no", "very " * 800])])


@pytest.fixture
def shown(monkeypatch, tmp_path):
    """The tokens of each prompt that an encoder-decoder is given. No model is run."""
    seen = []

    def record(self, ids, wanted):
        seen.extend(ids)
        return np.zeros((len(ids), len(wanted)))

    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))
    monkeypatch.setattr(Reader, "_first_logits_in_int8", record)
    return seen


def small_tokenizer():
    return tokenizer_in(find_model(SMALL, download=True))


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("\u03b1 and \u03b2 rays, \u0394T, 5 \u00b5m", "alpha and beta rays, Delta T, 5 mu m"),
        ("x < 3, x \u2264 3", "x less than 3, x less than or equal to 3"),
        ("2^3, 2\u00b3, 23", "2 to the power of 3, 2 to the power of 3, 23"),
        ("4\u00d710\u207b\u00b2", "4 times 10 to the power of -2"),
        ("\u221a2 \u2260 1\u00bd", "square root of 2 not equal to 1 1/2"),
        ("El Ni\u00f1o in \u0141\u00f3d\u017a, caf\u00e9", "El Nino in L\u00f3dz, caf\u00e9"),
    ],
)
def test_what_a_tokenizer_would_lose_is_spelled_out(text, seen):
    tokenizer = small_tokenizer()
    assert tokenizer(spelled(text, tokenizer)).input_ids == tokenizer(seen).input_ids
    assert spelled(text, tokenizer_in(find_model(CAUSAL, download=True))) == text


def test_no_character_is_read_as_unknown():
    tokenizer = small_tokenizer()
    text = " ".join(map(chr, [*range(0x2400), 0x4E2D, 0xE000, 0x1F41D]))
    assert tokenizer.unk_token_id not in tokenizer(spelled(text, tokenizer)).input_ids


def test_options_that_differ_in_a_symbol_are_told_apart():
    options = ["\u03b1 rays", "\u03b2 rays"]
    prompts = [
        Prompt(f"Radium gives off {o}.", "What does radium give off?", options) for o in options
    ]
    assert [row.argmax() for row in Reader(SMALL).read(prompts)] == [0, 1]


def test_every_option_has_a_letter_that_the_model_can_write(shown):
    Reader(SMALL, "cpu").read([Prompt("", "Which?", [f"o{k:02}" for k in range(24)])])
    assert "W) o22 Z) o23" in small_tokenizer().decode(shown[0])


def test_a_long_prompt_loses_its_worst_evidence(shown):
    best, filler = "Ida bought a kite. ", "The dock was busy. " * 300
    first = PROMPTS[0]._replace(evidence=f"{best}{filler}Worst.")
    start = len(f"Worst. {filler}")
    ranked = [(start, start + len(best)), (7, start), (0, 7)]
    last = first._replace(evidence=f"Worst. {filler}{best}", ranked=ranked)
    with warnings.catch_warnings(action="error"):
        Reader(SMALL, "cpu").read([first, last])
    assert len(shown) == 2
    for ids in shown:
        text = small_tokenizer().decode(ids)
        assert 1020 <= len(ids) <= 1024
        assert best in text and "Worst" not in text
        assert "Q: What did Ida buy? A) a boat B) a kite Answer with the letter." in text


def test_a_long_question_leaves_room_for_the_evidence(shown):
    long = PROMPTS[0]._replace(question="The dock was busy. " * 300 + "What did Ida buy?")
    with pytest.warns(UserWarning, match="only the end"):
        Reader(SMALL, "cpu").read([long])
    text = small_tokenizer().decode(shown[0])
    assert 1020 <= len(shown[0]) <= 1024
    assert text.startswith(long.evidence) and "What did Ida buy? A) a boat" in text


def test_a_long_option_is_read_to_its_end():
    start = "Ida walked down to the harbor, and " * 20
    options = [f"{start}she bought a kite.", f"{start}kite a bought she."]
    evidence = "The dock was busy. " * 300  # so that the whole must be cut to the model's positions
    [chances] = Reader(CAUSAL).read([Prompt(evidence, "What happened?", options)])
    assert chances[0] > chances[1] + 0.5


def test_outputs_are_computed_anew_under_another_runtime(shown, monkeypatch):
    Reader(SMALL, "cpu").read(PROMPTS[:1])
    Reader(SMALL, "cpu").read(PROMPTS[:1])
    assert len(shown) == 1
    for count, library in enumerate(["ctranslate2", "transformers", "torch"], 2):
        monkeypatch.setattr(folders, "version", {library: "99"}.get)
        Reader(SMALL, "cpu").read(PROMPTS[:1])
        assert len(shown) == count


def test_a_runtime_that_converts_wrongly_is_refused(monkeypatch):
    monkeypatch.setattr(folders, "version", lambda _: "4.8.5")
    int8_model.cache_clear()
    with pytest.raises(InputError, match=r"ctranslate2>=4\.9\.1"):
        Reader(SMALL, "cpu").read(PROMPTS)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_agrees_with_the_cpu(monkeypatch, tmp_path):
    def outputs(device):
        monkeypatch.setenv("LSVM_CACHE", str(tmp_path / device))
        pairs = [(prompt.evidence, prompt.question) for prompt in PROMPTS]
        read = [
            np.exp(row) for name in (SMALL, CAUSAL) for row in Reader(name, device).read(PROMPTS)
        ]
        vectors = (kind(DEFAULT_VECTORS, device) for kind in (WordVectors, SentenceVectors))
        judged = CrossEncoder(device=device).judge(pairs), Reranker(device=device).score(pairs) / 5
        return [*read, *judged, *(own.embed(["kite", "boat"]) for own in vectors)]

    for on_cpu, on_gpu in zip(outputs("cpu"), outputs("cuda"), strict=True):
        np.testing.assert_allclose(on_gpu, on_cpu, atol=0.1)
