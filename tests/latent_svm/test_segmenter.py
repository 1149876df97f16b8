import pytest

from latent_svm.segmenter import Segmenter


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
