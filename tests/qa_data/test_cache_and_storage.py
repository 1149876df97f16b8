import sqlite3
from contextlib import closing

import pytest

from qa_data import InputError
from qa_data.files.storage import new_folder
from qa_data.runtime import Cache


@pytest.fixture
def get(tmp_path, monkeypatch):
    """Returns the values, and which of them had to be computed."""
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path))

    def get(inputs, method="v1"):
        computed = []

        def compute(missing):
            computed.extend(missing)
            return [text.upper().encode() for text in missing]

        return Cache("test", method).get(inputs, compute, "Testing"), computed

    return get


def test_keyed_by_content_and_method(get):
    assert get(["a", "b", "a"]) == ([b"A", b"B", b"A"], ["a", "b"])
    assert get(["c", "b"]) == ([b"C", b"B"], ["c"])
    assert get(["b"], "v2") == ([b"B"], ["b"])


def test_damage_is_rebuilt(get, tmp_path):
    get(["a"])
    (path,) = tmp_path.glob("*.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE entries SET value = x'00'")
    assert get(["a"]) == ([b"A"], ["a"])
    path.write_bytes(b"not a database" * 100)
    assert get(["a"]) == ([b"A"], ["a"])
    assert get(["a"]) == ([b"A"], [])


def test_failed_write_leaves_the_old_folder(tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/old").write_text("old")
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "m", lambda _: True) as draft:
        (draft / "new").write_text("half")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.rglob("*")] == ["m", "old"]
    with (
        pytest.raises(InputError, match="is not replaced"),
        new_folder(tmp_path / "m", lambda _: False),
    ):
        pass
