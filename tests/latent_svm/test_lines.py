import bz2
import gzip
import io
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latent_svm.io import lines
from latent_svm.io.lines import numbered_lines, read_text

TEXT = "España B-LOC\n\nganó O\ntambién O\n"
LINES = [(1, "España B-LOC"), (2, ""), (3, "ganó O"), (4, "también O")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read_however_it_is_packed(tmp_path, pack, encoding):
    (tmp_path / "file").write_bytes(pack(TEXT.encode(encoding)))
    assert list(numbered_lines(str(tmp_path / "file"))) == LINES


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Москва", "cp1251"),
        ("Москва", "koi8-r"),
        ("Łódź", "cp1250"),
        ("Αθήνα", "cp1253"),
        ("北京", "gbk"),
        ("台北", "big5"),
        ("España", "latin-1"),
        ("café", "mac-roman"),
    ],
)
@pytest.mark.parametrize("before", [0, 100_000])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, text, encoding, before):
    whole = "a O\n" * before + f"{text} B-LOC"
    (tmp_path / "file").write_bytes(whole.encode(encoding))
    with pytest.raises(ValueError, match=f"file, line {before + 1}: .* UTF-8; .* --encoding"):
        read_text(tmp_path / "file")
    assert read_text(tmp_path / "file", encoding=encoding) == whole


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_wide_encoding_without_a_mark_must_be_named(tmp_path, encoding):
    (tmp_path / "file").write_bytes(TEXT.encode(encoding))
    for wrong in (None, "cp1252", encoding[:6]):
        with pytest.raises(ValueError, match=r"line 1: .* --encoding"):
            read_text(tmp_path / "file", encoding=wrong)
    assert list(numbered_lines(tmp_path / "file", encoding)) == LINES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_mark_outranks_the_name(tmp_path, encoding):
    (tmp_path / "file").write_bytes(f"\ufeff{TEXT}".encode(encoding))
    assert list(numbered_lines(tmp_path / "file", "cp1251")) == LINES


@pytest.mark.parametrize("name", ["klingon", "zip", ""])
def test_an_unknown_encoding(tmp_path, name):
    (tmp_path / "file").write_text("a")
    with pytest.raises(ValueError, match=f"The encoding '{name}' is unknown"):
        read_text(tmp_path / "file", encoding=name)


@given(text=st.text("aé中\r\n\x85 ", max_size=30))
def test_lines_are_pythons_wherever_the_blocks_end(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "blocks"
    path.write_bytes(text.encode())
    file = io.StringIO(text.replace("\r\r\n", "\r\n"), newline=None)  # which is one line end
    expected = [line.removesuffix("\n") for line in file]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_BLOCK", 4)
        assert list(numbered_lines(path, "utf-8")) == list(enumerate(expected, 1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(TEXT.encode())[:-12], "damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
        (gzip.compress(b"a\n" + b"b" * 21_000_000, 1), "line 2: this is over 20,000,000"),
    ],
    ids=["cut", "picture", "long"],
)
def test_what_is_not_text_is_refused(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        list(numbered_lines(tmp_path / "file"))
