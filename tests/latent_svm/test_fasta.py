import gzip

import pytest

from latent_svm.io import read_fasta
from latent_svm.text.letters import BLANK, encode_letters


@pytest.mark.parametrize(
    "content",
    [
        b">a one\nACGTacgtNN\n>b\nMKV\n",
        b"\xef\xbb\xbf; old\r\n> a one \r\nACGT\r\n;note\r\nacgtNN\r\n\r\n>b\r\nMKV*",
        b">a one\r  1 ACGTa cgtNN\r>b\r  1 MKV\r",
        gzip.compress(b">a one\nACGTac\n") + gzip.compress(b"gtNN\n>b\nMKV\n"),  # as bgzip writes
    ],
    ids=["plain", "windows", "numbered", "blocks"],
)
def test_records_as_programs_write_them(content, tmp_path):
    (tmp_path / "a.fa").write_bytes(content)
    data = read_fasta(tmp_path / "a.fa")
    assert data.sequences == ["ACGTacgtNN", "MKV"]
    assert (data.ids, data.headers) == (["a", "b"], ["a one", "b"])


def test_records_with_the_same_name_or_none_are_all_kept(tmp_path):
    (tmp_path / "a.fa").write_text(">a\nAC\n>a\nG-T\n>\nT\n")
    data = read_fasta(tmp_path / "a.fa")
    assert (data.ids, data.sequences) == (["a", "a", ""], ["AC", "G-T", "T"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no header"),
        ("ACGT\n", "line 1: this has no header above it"),
        ("@read\nACGT\n+\nIIII\n", "line 1: .* FASTQ"),
        (">a\nACGT>b\nACGT\n", "line 2: '>' is not a letter"),
        (">P1;CRAB\nlens protein\nMKV*\n", "line 1: .* PIR"),
        ("PK\x03\x04\x14\0", "is a zip archive"),
        (">a\nAC\n>b\n\n>c\nGT\n", "line 3: this header has no sequence"),
    ],
)
def test_what_is_not_fasta_is_named(text, cause, tmp_path):
    (tmp_path / "a.fa").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_fasta(tmp_path / "a.fa")


@pytest.mark.parametrize(
    ("alphabet", "codes"), [("ACGT", [0, 1]), ("CADEFGHIKLMNPQRSTVWY", [1, 0])]
)
def test_masked_dna_and_proteins_are_strings_for_a_motif(alphabet, codes, tmp_path):
    (tmp_path / "a.fa").write_text(">a\nACXac*\n")
    letters = encode_letters(read_fasta(tmp_path / "a.fa").sequences, alphabet)
    assert letters.values.tolist() == [*codes, BLANK, *codes]
