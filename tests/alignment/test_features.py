from dataclasses import replace

import numpy as np
import pytest
from nltk.metrics.distance import edit_distance

from alignment import AlignmentModel, Language, prepare
from alignment.features.registry import GROUPS
from alignment.text import relations
from alignment.text.comparison import MOST_SENTENCES
from qa_data import InputError, Question

STORY = "Anna owned 3 puppies. She purchased a large basket. The dogs were never sad. Tom slept."
OTHER_SETTINGS = {"retrieval", "entailment", "meaning", "relevance", "reader"}


@pytest.fixture(scope="module", params=["lexical", "linguistic"])
def language(request):
    return Language.of(request.param)


def ask(question, *options, passage=STORY):
    return Question(id="q", question=question, options=options, passage=passage)


def pair_totals(X, option):
    """Each pair feature, summed over the option's candidate pairs."""
    p = X.parts
    a, b = p.first_pair[p.first_sentence[option : option + 2]]
    names = [name.removesuffix("[option]") for name in X.names if name.endswith("[option]")]
    return dict(zip(names, p.pair[a:b][p.pair_half[a:b] == 1].sum(axis=0), strict=True))


@pytest.mark.parametrize(
    ("tier", "feature", "question", "fires", "silent"),
    [
        ("lexical", "match.stem", "What did Anna own?", "a puppy", "a kitten"),
        ("lexical", "match.number", "How many puppies did Anna own?", "three", "four"),
        ("lexical", "match.misspelling", "What did Anna purchase?", "a baskit", "a bucket"),
        ("lexical", "coreference.antecedent", "Who purchased a basket?", "Anna", "Tom"),
        ("lexical", "context.denied-in-passage", "How were the dogs?", "sad", "large"),
        ("linguistic", "wordnet.synonym", "What did Anna do?", "bought things", "sang"),
        ("linguistic", "wordnet.antonym", "How was the basket?", "small", "green"),
        ("linguistic", "wordnet.hyponym", "What did Anna purchase?", "a container", "a song"),
        ("linguistic", "vectors.cosine", "How was the basket?", "huge", "wet"),
        ("linguistic", "syntax.governor-and-relation", "Who slept?", "Tom", "Anna"),
    ],
)
def test_feature_fires_where_it_should(tier, feature, question, fires, silent):
    X = prepare([ask(question, fires, silent)], Language.of(tier))
    assert pair_totals(X, 0)[feature] > 0
    assert pair_totals(X, 1)[feature] == 0


def test_every_feature_has_its_own_name_in_a_known_group():
    names = prepare([ask("Who slept?", "Tom", "Anna")], Language.of("linguistic")).names
    assert len(set(names)) == len(names)
    assert {name.partition(".")[0] for name in names} == set(GROUPS) - OTHER_SETTINGS


@pytest.mark.parametrize(
    ("feature", "passage", "question", "right", "wrong"),
    [
        ("list", "Bo packed a pear, a fig and a plum.", "How many things did Bo pack?", "3", "5"),
        ("sum", "Bo has two red hats and 3 blue hats.", "How many hats has Bo in all?", "5", "6"),
        ("difference", "Bo had 5 figs. Bo ate 2 figs.", "How many figs are left?", "3", "4"),
        ("names", "One day Al met Bo and Cy.", "How many people are there?", "three", "nine"),
    ],
)
def test_a_number_that_is_not_stated_can_be_reached(feature, passage, question, right, wrong):
    X = prepare([ask(question, right, wrong, passage=passage)], Language.of("lexical"))
    reached, missed = X.parts.whole[:, X.names.index(f"counting.{feature}")]
    assert reached > 10 * missed >= 0


def test_speakers_and_what_is_set_aside():
    def totals(passage, *asked):
        X = prepare([ask(*asked, passage=passage)], Language.of("lexical"))
        return pair_totals(X, 0), pair_totals(X, 1)

    bo, al = totals('Al sat down. "I won," said Bo.', "Who won?", "Bo", "Al")
    assert bo["coreference.antecedent"] > al["coreference.antecedent"] == 0
    tea, milk = totals("Al drank tea instead of milk.", "What did Al drink?", "tea", "milk")
    assert milk["context.denied-in-passage"] > tea["context.denied-in-passage"] == 0


def test_a_word_in_another_phrase_is_told_apart():
    passage = "The episodic buffer holds events. Semantic memory holds facts."
    options = ("episodic memory", "the episodic buffer", "buffer", "buffer, episodic")
    X = prepare([ask("What holds events?", *options, passage=passage)], Language.of("lexical"))
    fired = [
        {name for name, total in pair_totals(X, k).items() if total and name.startswith("phrase")}
        for k in range(4)
    ]
    assert {"phrase.other-head", "phrase.other-modifier"} <= fired[0]
    assert ["phrase.whole" in names for names in fired] == [False, True, False, False]
    assert fired[2] == {"phrase.longer"}


def test_a_short_word_is_not_taken_for_its_lookalike():
    question = ask("What did Al like?", "the store", "the park", passage="Al liked the story.")
    assert not any(
        pair_totals(prepare([question], Language.of("lexical")), 0)[name]
        for name in ("match.misspelling", "match.count")
    )
    earlier = replace(Language.of("lexical"), published_matching=True)
    assert pair_totals(prepare([question], earlier), 0)["match.spelling"] > 0


def test_a_group_can_be_left_out(language):
    X = prepare([ask("Who slept?", "Tom", "Anna")], language, without=["coreference", "window"])
    assert not [name for name in X.names if name.startswith(("coreference.", "window."))]
    assert "match.stem[option]" in X.names


def test_snippet_joins_sentences_that_are_not_adjacent(language):
    passage = "Rex dug a hole. It rained all day. Birds sang. A bone lay buried there."
    X = prepare(
        [ask("What did Rex dig a hole for?", "a buried bone", "gold", passage=passage)], language
    )
    model = AlignmentModel()
    (reading,) = model.predict_latent(X, model.prior(X.names), 1)[1]
    assert [passage[a:b] for d, a, b in reading.snippets[0] if d == 0] == [
        "Rex dug a hole.",
        "A bone lay buried there.",
    ]


@pytest.mark.parametrize("passage", ["...", "Ok", "你好 世界", '"', "the of and", "word " * 3000])
def test_odd_text_gives_finite_features(language, passage):
    X = prepare([ask("?", "-", "the", "word 1.5 ²", passage=passage)], language)
    assert all(np.isfinite(array).all() for array in X.parts)
    assert X.count.tolist() == [3]


def test_long_passage_keeps_its_best_sentences(language):
    filler = " ".join(f"Anna counted to {k}." for k in range(200))
    passage = f"{filler} Anna hid the key in a teapot. {filler}"
    X = prepare(
        [ask("Where did Anna hide the key?", "a teapot", "a sock", passage=passage)], language
    )
    assert np.diff(X.parts.first_sentence).tolist() == [MOST_SENTENCES] * 2
    assert "Anna hid the key in a teapot." in [passage[a:b] for a, b in X.spans[:MOST_SENTENCES]]


def test_question_without_passage_is_named():
    with pytest.raises(InputError, match="Question q has no passage"):
        prepare([ask("Who?", "a", "b", passage=None)], Language.of("lexical"))


def test_the_edit_distance_is_nltks():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        a, b = ("".join(rng.choice(list("abcd"), rng.integers(8))) for _ in range(2))
        assert relations._edit_distance(a, b) == edit_distance(a, b, transpositions=True)
