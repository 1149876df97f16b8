"""Text, archives, JSON Lines and documents, and writing that loses nothing."""

from qa_data.errors import EncodingError, at_line
from qa_data.files.opening import (
    File,
    Unpacked,
    files_under,
    is_archive,
    plain_name,
    read_bytes,
    reading,
    suffix_of,
)
from qa_data.files.storage import (
    begins_as,
    check_destination,
    check_page,
    new_file,
    new_folder,
    read_description,
    recover,
)
from qa_data.files.text import (
    decoding,
    filled_lines,
    read_lines,
    read_text,
    read_verbatim,
    stream_lines,
)

__all__ = [
    "EncodingError",
    "File",
    "Unpacked",
    "at_line",
    "begins_as",
    "check_destination",
    "check_page",
    "decoding",
    "files_under",
    "filled_lines",
    "is_archive",
    "new_file",
    "new_folder",
    "plain_name",
    "read_bytes",
    "read_description",
    "read_lines",
    "read_text",
    "read_verbatim",
    "reading",
    "recover",
    "stream_lines",
    "suffix_of",
]
