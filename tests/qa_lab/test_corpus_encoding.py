import pytest

from qa_data import InputError
from qa_data.corpus.reading import read_corpus
from qa_lab.multiple_choice import indexes


def test_a_corpus_in_another_encoding_is_sent_to_lsvm_index(tmp_path, monkeypatch):
    (path := tmp_path / "notes.txt").write_bytes("The café is old.".encode("cp1252"))
    # A build would start Java, and it fails in the same reader.
    monkeypatch.setattr(indexes, "build_index", lambda *_: list(read_corpus([path], "auto", [])))
    with pytest.raises(InputError, match=r"not text in UTF-8.* Only lsvm index takes"):
        indexes.index_of([str(path)], tmp_path / "ix", 1)
