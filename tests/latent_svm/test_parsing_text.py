"""`Parser.parse`, and the parser's own tags."""

from types import SimpleNamespace

import pytest

from latent_svm import Parser
from latent_svm.io import read_conllu
from latent_svm.parser import conllu_lines, tree_fault
from tests.qa_lab.treebanks import some, treebank

WORDS = ["the", "cat", "saw", "the", "map", "."]


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    return Parser().fit(read_conllu(treebank(tmp_path_factory.mktemp("t") / "a.conllu", some(30))))


def test_each_text_gets_its_sentences(parser, tmp_path):
    texts = ["the cat saw the map. the key hid the cat.", " \n", "", "Hello"]
    (first, second), blank, empty, (last,) = found = parser.parse(iter(texts))
    assert (blank, empty, last.heads, last.offsets) == ([], [], [0], [(0, 5)])
    assert (first.words, first.heads, second.offsets[0]) == (WORDS, [2, 3, 0, 5, 3, 3], (21, 24))
    parser.save(tmp_path / "m")
    assert Parser.load(tmp_path / "m").parse(texts) == found


def test_sentences_without_tags_get_the_parsers_own(parser):
    untagged = [SimpleNamespace(words=WORDS, tags=tags) for tags in (None, [None] * 6, ["_"] * 6)]
    tagged = SimpleNamespace(words=WORDS, tags=["NOUN"] * 6)
    kept, *parses = parser.predict([tagged, WORDS, SimpleNamespace(words=WORDS), *untagged])
    assert kept.tags == tagged.tags
    assert [p.tags for p in parses] == [["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]] * 5


def test_an_endless_sentence_is_divided(parser):
    (parses,) = parser.parse(["cat " * 2001])
    assert [len(parse.words) for parse in parses] == [1000, 1001]
    assert [tree_fault(parse.heads) for parse in parses] == [None, None]


def test_a_treebank_with_one_tag(tmp_path):
    tree = SimpleNamespace(words=["a", "b"], tags=["X", "X"], heads=[0, 1], relations=["root", "c"])
    Parser().fit([tree]).save(tmp_path / "m")
    [[parse]] = Parser.load(tmp_path / "m").parse(["a b"])
    assert (parse.tags, parse.heads) == (tree.tags, tree.heads)


@pytest.mark.parametrize(("texts", "cause"), [("A text.", "its own"), ([WORDS], "is a list")])
def test_other_input_is_refused(parser, texts, cause):
    with pytest.raises(ValueError, match=cause):
        parser.parse(texts)


def test_a_multiword_token_is_learned_and_written(tmp_path):
    rows = ["1 Va _ VERB _ _ 0 root _ _", "2-3 al _ _ _ _ _ _ _ _", "2 a _ ADP _ _ 4 case _ _"]
    rows += ["3 el _ DET _ _ 4 det _ _", "4 mar _ NOUN _ _ 1 obl _ _"]
    (path := tmp_path / "a.conllu").write_text("\n".join(rows).replace(" ", "\t"))
    [[parse]] = Parser().fit(read_conllu(path)).parse(["Va al mar"])
    assert parse.offsets == [(0, 2), (3, 5), (3, 5), (6, 9)]
    _, comment, *lines, _ = conllu_lines("Va al mar", [parse])
    assert comment == "# text = Va al mar"
    assert [line.split("\t")[:9] for line in lines] == [row.split()[:9] for row in rows]
