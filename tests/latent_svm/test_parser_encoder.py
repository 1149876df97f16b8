"""A parser with a pretrained encoder, on a tiny random model and on planted vectors."""

import shutil

import numpy as np
import pytest
from scipy import sparse

from latent_svm import LatentSSVM, Parser, Tree
from latent_svm.io import read_conllu
from latent_svm.parser.projections import Projections
from latent_svm.pretrained import WordEncoder
from lsvm.cli import main
from tests.latent_svm.test_encoder import tiny
from tests.qa_lab.treebanks import some, treebank

TEXT = "the cat saw the map of the key. the key hid the old cat."


def test_products_find_heads_that_only_the_vectors_show():
    """In each sentence, word 2 belongs to the one of words 1 and 3 whose vector is like its own."""
    rng, arcs = np.random.default_rng(0), np.array([(0, 1), (1, 2), (3, 2), (1, 3)])
    y = [[0, int(head), 1] for head in rng.choice([1, 3], 400)]
    vectors = [rng.normal(size=(3, 16)).astype(np.float32) for _ in y]
    for rows, heads in zip(vectors, y, strict=True):
        rows[1] = np.roll(rows[heads[1] - 1], 1)
    X = [(4, arcs, sparse.csr_array(np.ones((4, 1))))] * len(y)
    X = Projections.learned(vectors[:300], X[:300], y[:300]).with_products(X, vectors)
    found = LatentSSVM(Tree(), random_state=0).fit(X[:300], y[:300]).predict(X[300:])
    assert np.mean(np.array(found)[:, 1] == np.array(y[300:])[:, 1]) > 0.9


def test_it_is_stored_with_its_encoder_and_refuses_another(tmp_path, monkeypatch, capsys):
    encoder, model = tiny(tmp_path / "encoder"), tmp_path / "m"
    train, new = (treebank(tmp_path / f"{n}.conllu", some(n, n)) for n in (40, 5))
    parser = Parser(encoder=encoder).fit(read_conllu(train))
    assert parser.score(read_conllu(new)) > 0.95
    expected = parser.parse([TEXT])
    assert expected[0][1].heads == [2, 3, 0, 6, 6, 3, 3]
    command = ["train", "parsing", "--data", str(train), "--encoder", encoder, "--out", str(model)]
    assert main(command) == 0
    moved = shutil.move(encoder, tmp_path / "moved")
    with pytest.raises(ValueError, match="there is no model in"):
        Parser.load(model)
    with pytest.raises(ValueError, match="now holds another"):
        Parser.load(model, encoder=tiny(tmp_path / "other", seed=1))
    assert main(["eval", str(model), "--data", str(new), "--encoder", str(moved)]) == 0
    assert "from raw text" in capsys.readouterr().out

    calls, encode = [], WordEncoder.vectors
    monkeypatch.setattr(WordEncoder, "vectors", lambda *given: calls.append(1) or encode(*given))
    assert Parser.load(model, encoder=moved).parse([TEXT]) == expected
    assert len(calls) == 1
