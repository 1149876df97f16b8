"""Finds the files in folders and archives, and reads their bytes, compressed or not.

Nothing is unpacked to disk.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from latent_svm.io import check_unpacked_size
from qa_data.errors import InputError

LARGEST_FILE = 1_000_000_000  # unpacked, of a file that is held in memory whole
_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d[1\x17]": bz2, rb"\xfd7zXZ": lzma}
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
)
_PIECE = 1 << 20  # bytes read at a time


_TARS = (".tar", ".tgz")


@dataclass(frozen=True)
class Unpacked:
    """A member of an archive, in memory."""

    path: str
    content: bytes
    beside: tuple["Unpacked", ...] = ()  # the answer keys in its folder

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def parent(self) -> PurePosixPath:
        return PurePosixPath(self.path).parent

    def open(self, mode: str) -> IO[bytes]:
        return io.BytesIO(self.content)

    def __str__(self) -> str:
        return self.path


File = Path | zipfile.Path | Unpacked


def plain_name(file: File) -> PurePosixPath:
    """Return the file's name without the suffix of its compression."""
    return PurePosixPath(re.sub(r"(?i)\.(gz|bz2|xz)$", "", file.name))


def suffix_of(file: File) -> str:
    return plain_name(file).suffix.lower()


@contextmanager
def reading(file: File) -> Iterator[None]:
    """Name the file in any failure to read it."""
    damaged = InputError(f"{file} is damaged or cut short; copy or download it again.")
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{file} does not exist; check the path.") from None
    except _DAMAGE:
        raise damaged from None
    except OSError as error:
        if error.strerror is None:  # from a decompressor
            raise damaged from None
        raise InputError(f"{file} cannot be read ({error.strerror}); check the path.") from None


@contextmanager
def opened(file: File) -> Iterator[Any]:
    """Yield a binary stream, decompressed if it begins as gzip, bzip2 or xz does."""
    with reading(file), ExitStack() as stack:
        try:
            stream: Any = io.BufferedReader(stack.enter_context(file.open("rb")))
        except RuntimeError:
            raise locked(file) from None
        for magic, module in _COMPRESSIONS.items():
            if re.match(magic, stream.peek(5)):
                stream = io.BufferedReader(stack.enter_context(module.open(stream)))
                break
        yield stream


def locked(file: File) -> InputError:
    """Return the error for a zip's password or unknown method, a RuntimeError in zipfile."""
    return InputError(f"{file} is encrypted or oddly packed; unpack it first.")


def too_large(file: File) -> InputError:
    return InputError(f"{file} holds more than {LARGEST_FILE:,} bytes; split it.")


def read_bytes(file: File) -> bytes:
    pieces: list[bytes] = []
    with opened(file) as stream:
        while piece := stream.read(_PIECE):
            pieces.append(piece)
            if len(pieces) * _PIECE > LARGEST_FILE:
                raise too_large(file)
    return b"".join(pieces)


def read_zipped(file: File) -> bytes:
    """Return the bytes of a zip of XML, such as docx or EPUB, unless it unpacks too large."""
    content = read_bytes(file)
    with reading(file), zipfile.ZipFile(io.BytesIO(content)) as parts:
        check_unpacked_size(file, parts, "split it")
    return content


def is_archive(path: Path) -> bool:
    return suffix_of(path) in (".zip", *_TARS)


def _hidden(name: str) -> bool:
    return any(p != ".." and p.startswith((".", "__MACOSX")) for p in PurePosixPath(name).parts)


def files_under(path: Path) -> Iterator[tuple[str, Path]]:
    """Yield a file, or a folder's files that are not hidden, each after its relative name."""
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    if not path.is_dir():
        yield path.name, path
        return
    visited: set[Path] = set()

    def walk(folder: Path) -> Iterator[tuple[str, Path]]:
        visited.add(folder.resolve())  # links are followed, but not round in a circle
        with reading(folder):
            entries = sorted(entry for entry in folder.iterdir() if not _hidden(entry.name))
        for entry in entries:
            if not entry.is_dir():
                yield entry.relative_to(path).as_posix(), entry
            elif entry.resolve() not in visited:
                yield from walk(entry)

    yield from walk(path)


def members(name: str, path: Path) -> Iterator[tuple[str, File]]:
    """Yield the files of a zip or tar archive, each valid until the next, or the file itself."""
    with reading(path):
        if suffix_of(path) == ".zip":
            with zipfile.ZipFile(path) as archive:
                for inner in sorted(archive.namelist()):
                    if not inner.endswith("/") and not _hidden(inner):
                        yield f"{name}/{inner}", zipfile.Path(archive, inner)
        elif suffix_of(path) in _TARS:
            with tarfile.open(path) as tar:
                for entry in tar:
                    if entry.size > LARGEST_FILE:
                        raise InputError(f"{entry.name} in {path} is too large; unpack it first.")
                    stream = entry.isfile() and not _hidden(entry.name) and tar.extractfile(entry)
                    if stream:
                        yield (
                            f"{name}/{entry.name}",
                            Unpacked(f"{path}/{entry.name}", stream.read()),
                        )
                if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:  # no closing block
                    raise EOFError
        else:
            yield name, path
