"""Features that a user registers."""

import numpy as np
import pytest

import qa_lab
from alignment import Language, prepare, register_feature
from alignment.features import FEATURES
from qa_data import InputError, Question
from qa_lab.multiple_choice.training import choice_parts
from qa_lab.settings import ChoiceSettings

pytestmark = pytest.mark.usefixtures("registries")
ASKED = [
    Question(id="1", passage="Al sat. Bo sat.", question="Who sat?", options=("Al", "Bo"), answer=0)
]


def column(name):
    X = prepare(ASKED, Language.of("lexical"))
    return X.parts.whole[:, X.names.index(name)].tolist()


def test_a_feature_is_never_stale(tmp_path):
    def from_a_file(c):
        yield "mine.value", float((tmp_path / "value").read_text())

    assert column("missing.words") == [0, 0]  # which fills the cache
    register_feature("whole", from_a_file)
    for value in (1, 2):
        (tmp_path / "value").write_text(str(value))
        assert column("mine.value") == [value, value]


def test_a_function_that_is_defined_again_replaces_the_old():
    for value in (1, 2):
        names = {"__name__": "notebook"}
        exec(f"def mine(c):\n    yield 'mine.value', {value}", names)
        register_feature("whole", names["mine"])
        assert column("mine.value") == [value, value]


def test_lambdas_do_not_replace_each_other():
    register_feature("whole", lambda c: [("mine.one", 1)])
    register_feature("whole", lambda c: [("mine.two", 2)])
    assert (column("mine.one"), column("mine.two")) == ([1, 1], [2, 2])


def test_a_study_depends_on_the_values():
    value, keys = [1], []
    register_feature("whole", lambda c: [("mine.value", value[0])])
    for value[0] in (1, 1, 2):
        keys.append(choice_parts(ChoiceSettings(features="lexical"), None, {"train": ASKED}, 0)[1])
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda c: [("missing.words", 1)], "Two features are named missing.words"),
        (lambda c: [("mine.x", [1, 2, 3])], "mine.x must give one number, or here 1"),
        (lambda c: [("mine.x", np.nan)], "mine.x gave NaN"),
        (lambda c: ("mine.x", 1.0), r"<lambda> must yield \(name, values\)"),
        (lambda c: [(f"mine.{c.words.forms[0]}", 1)], "differ from one input to another"),
    ],
)
def test_a_faulty_feature_is_named(function, message):
    register_feature("whole", function)
    with pytest.raises(ValueError, match=message):
        prepare(ASKED, Language.of("lexical"))


def test_the_methods_of_two_objects_are_two_features():
    register_feature("whole", Constant("mine.a").feature)
    register_feature("whole", Constant("mine.b").feature)
    assert {"mine.a", "mine.b"} <= set(prepare(ASKED, Language.of("lexical")).names)


class Constant:
    def __init__(self, name):
        self.name = name

    def feature(self, c):
        yield self.name, 1


def test_a_saved_model_asks_for_its_feature(sample, tmp_path):
    built_in = dict(FEATURES)
    register_feature("sentence", lambda c: [("mine.place", c.sentences / 10)])
    qa_lab.train("custom", sample, features="lexical").save(tmp_path / "m")
    assert "mine.place" in qa_lab.load(tmp_path / "m").answerer.names
    FEATURES.update(built_in)
    with pytest.raises(InputError, match=r"mine\.place.*register it"):
        qa_lab.load(tmp_path / "m").predict(ASKED)
