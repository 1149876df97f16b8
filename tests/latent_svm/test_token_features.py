import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latent_svm import Chain, LatentSSVM
from latent_svm.text import token_features
from latent_svm.text.feature_table import feature_table
from latent_svm.text.token_templates import form_of


@pytest.mark.parametrize(
    ("word", "pattern"),
    [
        ("McLeod-2", "XxXx-d"),
        ("Émile", "Xx"),
        ("Київ", "Xx"),
        ("दिल्ली", "(dev)"),
        ("東京タワ", "(cjk)(kat)"),
    ],
)
def test_patterns_in_several_scripts(word, pattern):
    assert form_of(word).pattern == pattern


def test_accents_may_be_stored_apart():
    words = ["José", "está", "aquí"]
    assert token_features(words) == token_features([unicodedata.normalize("NFD", w) for w in words])


def test_each_word_of_a_name_sees_all_of_it():
    tokens = token_features(["en", "el", "Banco", "de", "la", "Plata", "había", "una", "Cola"])
    assert ["name" in token for token in tokens] == [0, 0, 1, 1, 1, 1, 0, 0, 1]
    assert {"first=banco", "before=el", "word4of=banco de la plata"} < set(tokens[5]["name"])


def test_a_long_run_of_capitals_does_not_make_long_features():
    tokens = token_features(["WORD"] * 2000)
    assert max(len(value) for token in tokens for value in token["name"]) < 30


def test_changing_a_token_changes_no_other():
    token_features(["Ada"])[0]["word"].append("mine")
    assert "mine" not in token_features(["Ada"])[0]["word"]


def test_a_chain_tags_unseen_words_by_suffix_and_by_column():
    words = [[word] for word in ("собакой", "рукой", "читали", "писали")]
    svm = LatentSSVM(Chain()).fit(list(map(token_features, words)), [["N"], ["N"], ["V"], ["V"]])
    assert svm.predict([token_features(s) for s in (["книгой"], ["знали"], [])]) == [
        ["N"],
        ["V"],
        [],
    ]
    X = [token_features(["same"], [value]) for value in "ab"]
    assert LatentSSVM(Chain()).fit(X, [["A"], ["B"]]).predict(X) == [["A"], ["B"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("a b",), "not one string"), ((["a"], []), "a column has 0"), ((["a", 3],), "not 3")],
)
def test_bad_input(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        token_features(*arguments)


cells = st.sampled_from(["Ada", "de", "LA", "wrote", "a b", "a", "b", "<s>", "", "É", "東京", "7"])


@given(
    st.lists(st.lists(st.tuples(cells, cells, cells), max_size=12), max_size=4), st.integers(0, 2)
)
def test_a_table_has_the_features_of_the_dicts_in_their_order(rows, columns):
    sentences = [list(zip(*tokens, strict=True)) or [[]] for tokens in rows]
    names, table = feature_table(sentences, columns)
    assert [[names[k] for k in row if k >= 0] for row in table] == [
        [f"{key}:{value}" for key, values in token.items() for value in values]
        for sentence in sentences
        for token in token_features(*sentence[: 1 + columns])
    ]
