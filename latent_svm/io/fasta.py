"""A file in the FASTA format, as the strings that `Motif` takes."""

import re
from dataclasses import dataclass, field
from os import PathLike

from latent_svm.io.lines import numbered_lines

_LAYOUT = re.compile(r"[\s0-9]+")  # some programs set the letters in numbered blocks
_PIR_HEADER = re.compile(r">(?:[PF]1|[DR][LC]|N[13]|XX);\w+$")
_FOREIGN = re.compile(r"[^A-Za-z*.-]")


@dataclass(frozen=True)
class FastaData:
    """The records of a file, in its order. `read_fasta` describes the fields."""

    sequences: list[str] = field(repr=False)
    ids: list[str] = field(repr=False)
    headers: list[str] = field(repr=False)


def read_fasta(path: str | PathLike[str], *, encoding: str | None = None) -> FastaData:
    """Read a file of DNA, RNA or protein sequences in the FASTA format.

    A record is a header that begins with ``>``, and then any number of lines of letters. Spaces,
    position numbers, a closing ``*`` and lines that begin with ``;`` or ``#`` are left out. Case
    and an alignment's gaps are kept.

    Parameters
    ----------
    path : str or path
        The file. It may be compressed by gzip, bzip2 or xz.
    encoding : str, optional
        As for `read_conll`.

    Returns
    -------
    data
        ``sequences`` has a string for each record, as `Motif` takes them. ``headers`` has the text
        after each ``>``, and ``ids`` has the first word of that text.

    Raises
    ------
    ValueError
        For the first line that is not FASTA or header that has no sequence, with its number.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "peaks.fa")
    ...     _ = path.write_text(">peak1 bound\\nTTGA\\nCATT\\n>peak2\\nccttN\\n")
    ...     data = read_fasta(path)
    >>> data.sequences, data.ids
    (['TTGACATT', 'ccttN'], ['peak1', 'peak2'])
    """
    records: list[tuple[int, str, list[str]]] = []  # the header's line, its text, and the letters
    for number, written in numbered_lines(path, encoding):
        line = written.strip()
        if _PIR_HEADER.match(line):
            raise ValueError(
                f"{path}, line {number}: this is a header of the PIR format, whose next line is no "
                "sequence; convert the file to FASTA."
            )
        if line.startswith(">"):
            records.append((number, line[1:].strip(), []))
        elif line and not line.startswith((";", "#")):
            if not records:
                cure = "convert FASTQ to FASTA" if line[0] == "@" else "put one such as >seq1 first"
                raise ValueError(f"{path}, line {number}: this has no header above it; {cure}.")
            letters = _LAYOUT.sub("", line)
            if foreign := _FOREIGN.search(letters):
                raise ValueError(
                    f"{path}, line {number}: {foreign[0]!r} is not a letter of a sequence; remove "
                    "it, or begin a new line with > if a header starts here."
                )
            records[-1][2].append(letters)
    if not records:
        raise ValueError(f"{path} has no header such as >seq1; check that it is a FASTA file.")
    sequences = ["".join(pieces).removesuffix("*") for _, _, pieces in records]
    if "" in sequences:
        number = records[sequences.index("")][0]
        raise ValueError(f"{path}, line {number}: this header has no sequence; remove it.")
    headers = [header for _, header, _ in records]
    return FastaData(sequences, [(header.split() or [""])[0] for header in headers], headers)
