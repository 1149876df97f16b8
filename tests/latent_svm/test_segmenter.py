"""The rules, and what a segmenter learns of made-up languages."""

import json
import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latent_svm.io import SavedModel, read_conllu
from latent_svm.segmenter import Segmenter, as_written, pack_segmenter, unpack_segmenter


@pytest.fixture(scope="module")
def joining():
    return Segmenter.learned([["a B", "a", "."], ["北北", "北", "。"]] * 10)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. O'Brien didn't pay $1,000.50.", ["Dr. O'Brien did n't pay $ 1,000.50 ."]),
        (
            "Ada's U.S. e-mail is a@b.org, she\nsaid.",
            ["Ada 's U.S. e-mail is a@b.org , she said ."],
        ),
        (
            '"Why?" he asked. "Go." See www.x.org.',
            ['" Why ? " he asked .', '" Go . "', "See www.x.org ."],
        ),
        ("¿Dónde está? L'homme qu'il a vu…", ["¿ Dónde está ?", "L' homme qu' il a vu …"]),
        ("राम दिल्ली गया। वह आया।", ["राम दिल्ली गया ।", "वह आया ।"]),
        ("北京很大。好。", ["北 京 很 大 。", "好 。"]),
        (
            "show flights\nlist fares\n\n\nA title\n\nIt ends.",
            ["show flights", "list fares", "A title", "It ends ."],
        ),
        (" \n", []),
    ],
)
def test_sentences_and_tokens(text, expected):
    assert [" ".join(s.words) for s in Segmenter().split(text)] == expected


def cut(segmenter, text):
    return ["|".join(sentence.words) for sentence in segmenter.split(text)]


def from_conllu(path, sentences, gap=" ", with_text=False):
    """Learn from a treebank. A token is a word, or a tuple of a form and its words."""
    lines = []
    for tokens in sentences:
        forms = [token if isinstance(token, str) else token[0] for token in tokens]
        spaces = [gap * (form not in ".,") for form in [*forms[1:], "next"]]
        lines += ["# text = " + "".join(map(str.__add__, forms, spaces))] * with_text
        number = 1
        for token, form, space in zip(tokens, forms, spaces, strict=True):
            words = [token] if token is form else token[1:]
            rest = "\t_" * 8 + ("" if space or with_text else "|SpaceAfter=No")
            lines += [f"{number}-{number + len(words) - 1}\t{form}{rest}"] * (len(words) > 1)
            lines += [f"{k}\t{word}{rest}" for k, word in enumerate(words, number)]
            number += len(words)
        lines.append("")
    path.write_text("\n".join(lines), "utf-8")
    return Segmenter.learned(sentence.words for sentence in read_conllu(path))


def made_up(syllables, joint, stop, count):
    """Sentences of a language whose words have one to three syllables."""
    rng = random.Random(0)
    lexicon = [joint.join(rng.choices(syllables, k=rng.choice([1, 2, 2, 3]))) for _ in range(80)]
    return [[*rng.choices(lexicon, k=rng.randrange(4, 12)), *stop] for _ in range(count)]


SYLLABLES = [
    a + b for a in ("th", "ng", "đ", "b", "kh", "l", "m") for b in ("ọc", "ười", "à", "iệt")
]
HAN = [chr(0x4E00 + k) for k in range(150)]
THAI = [a + b for a in "กขคงจชดตทนบปผพมยรลวสห" for b in ("", "ี", "ู่", "ั้")]


@pytest.mark.parametrize(
    ("syllables", "joint", "stop"),
    [([a + b for a in SYLLABLES for b in "nmt"], " ", "."), (HAN, "", "。"), (THAI, "", ".")],
)
def test_words_with_spaces_and_scripts_without(syllables, joint, stop, tmp_path):
    sentences = made_up(syllables, joint, stop, 350)
    text, offsets = as_written(sentences[300:])

    def share_found(segmenter):
        found = {span for sentence in segmenter.split(text) for span in sentence.offsets}
        true = {span for spans in offsets for span in spans}
        return len(found & true) / len(found | true)

    assert share_found(Segmenter()) < 0.4
    assert share_found(Segmenter.learned(sentences[:300])) > 0.93
    assert share_found(from_conllu(tmp_path / "a.conllu", sentences[:300], joint)) > 0.93


def test_the_last_stop_of_a_text_is_not_taken_for_one_inside_a_word():
    hosts = ["gov", "police", "health", "mail", "news", "shop"]
    segmenter = Segmenter.learned(["See", f"{host}.za", "today", "."] for host in hosts * 5)
    assert cut(segmenter, "See bank.za now.") == ["See|bank.za|now|."]


def test_a_word_may_span_a_line_break():
    segmenter = Segmenter.learned([["Tôi", "là", "học sinh", "."]] * 10)
    (sentence,) = segmenter.split("Tôi là học\r\n sinh.")
    assert (sentence.words[2], sentence.offsets[2]) == ("học sinh", (7, 17))


@pytest.mark.parametrize("with_text", [False, True])
def test_multiword_tokens(with_text, tmp_path):
    verbs = [(f"{verb}lo", verb, "lo") for verb in ("comer", "hacer", "saber")]
    sentences = [["Va", ("del", "de", "el"), "mar", "a", verb, "solo", "."] for verb in verbs]
    segmenter = from_conllu(tmp_path / "a.conllu", sentences, with_text=with_text)
    (sentence,) = segmenter.split("Del polo a beberlo.")
    assert sentence.words == ["De", "el", "polo", "a", "beber", "lo", "."]
    assert sentence.offsets == [(0, 3), (0, 3), (4, 8), (9, 10), (11, 16), (16, 18), (18, 19)]


@pytest.mark.parametrize("with_text", [False, True])
def test_a_treebank_shows_where_a_word_is_written_apart(with_text, tmp_path):
    segmenter = from_conllu(tmp_path / "a.conllu", [["No", "can", "not", "."]] * 5, "", with_text)
    assert cut(segmenter, "Nocannot.") == ["No|can|not|."]


def test_plain_lists_show_abbreviations_clitics_and_hyphens():
    names = ["Smit", "Bakker", "Visser", "Mulder", "Bos", "Vos"]
    lines = [f"Dat zei dhr. {name} over de auto's en de oud - leraar ." for name in names]
    segmenter = Segmenter.learned(line.split() for line in lines * 3)
    assert cut(segmenter, "Daar is dhr. Jansen. Zijn auto's zijn oud-roze.") == [
        "Daar|is|dhr.|Jansen|.",
        "Zijn|auto's|zijn|oud|-|roze|.",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [f"{verb} flights to st. louis {day}" for verb in ("show", "what") for day in "abcdefg"],
        ["One ."],
        [],
    ],
)
def test_what_training_does_not_show_is_left_to_the_rules(lines):
    segmenter = Segmenter.learned(line.split() for line in lines * 5)
    text = 'Hello, world. Next one (a "test") didn\'t show flights.\n\nlist a what flights\n北京'
    assert segmenter.split(text) == Segmenter().split(text)


def visible(text):
    unseen = "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    unseen += "\u2060\u2066\u2067\u2068\u2069\ufeff"
    return "".join(text.translate(dict.fromkeys(map(ord, unseen))).split())


@settings(deadline=None, derandomize=True)
@given(st.text("aB1.'- \t\r\n\xa0\u0301\u200d\xad\u200b\u2028\x1c👩🇳北กีé", max_size=40) | st.text())
def test_the_offsets_cover_any_text_once(joining, text):
    at = 0
    for sentence in joining.split(text, most_words=3):
        assert 0 < len(sentence.words) <= 3
        for word, (start, end) in zip(sentence.words, sentence.offsets, strict=True):
            assert at <= start < end
            assert not visible(text[at:start])
            assert visible(word) == visible(text[start:end])
            at = end
    assert not visible(text[at:])


@pytest.mark.parametrize("titles", [["dhr."], ["dhr.", "mevr.", "mw.", "drs.", "ir.", "ing."]])
def test_an_abbreviation_may_open_a_sentence_with_a_capital(titles):
    frames = ["Wij zagen {} Bos .", "Zij belt met {} Kok over werk .", "Ja , {} Vis is ziek ."]
    others = ["Het regent .", "Wij gaan naar huis .", "Zij woont in Gent ."]
    sentences = [frame.format(title) for title in titles for frame in frames] + others
    segmenter = Segmenter.learned([sentence.split() for sentence in sentences] * 3)
    assert cut(segmenter, "Dhr. Smit komt. Nee. Dhr. Bos ook.") == [
        "Dhr.|Smit|komt|.",
        "Nee|.",
        "Dhr.|Bos|ook|.",
    ]


def test_decomposed_accents_are_cut_as_composed_ones():
    sentences = [["Hà Nội", "là", "thủ đô", "."], ["Tôi", "yêu", "Việt Nam", "."]]
    text = unicodedata.normalize("NFD", "Tôi yêu thủ đô Hà Nội.")
    [found] = cut(Segmenter.learned(sentences * 3), text)
    assert unicodedata.normalize("NFC", found) == "Tôi|yêu|thủ đô|Hà Nội|."


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_may_end_inside_a_chinese_word(end):
    segmenter = Segmenter.learned([["我", "喜欢", "北京", "。"], ["北京", "是", "首都", "。"]] * 3)
    [sentence] = segmenter.split(f"我喜欢北{end}京。")
    assert sentence.words == ["我", "喜欢", "北京", "。"]
    assert sentence.offsets[2] == (3, 5 + len(end))


def test_soft_hyphens_and_marks_of_direction_are_no_words():
    assert cut(Segmenter(), "\u200eAmster\xaddam \u202bis\u202c \xad big") == [
        "Amster\xaddam|is|big"
    ]


def test_marks_and_emoji_stay_whole():
    assert cut(Segmenter(), "\ufeffcafe\u0301\xa0👩\u200d🔬🇳🇱🇧🇪") == ["cafe\u0301|👩\u200d🔬|🇳🇱|🇧🇪"]


def test_it_is_stored_whole(joining, tmp_path):
    entries, arrays = pack_segmenter(joining)
    stored = SavedModel(tmp_path, "parsing", json.loads(json.dumps(entries)), arrays)
    assert cut(unpack_segmenter(stored), "a B a.") == ["a B|a|."]
    assert unpack_segmenter(SavedModel(tmp_path, "parsing", {}, {})).svm is None
