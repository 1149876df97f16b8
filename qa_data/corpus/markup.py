"""Reads documents that mark their headings: HTML, Markdown, EPUB and Word."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree

import webencodings
from markdown_it import MarkdownIt

from qa_data.corpus.sections import Section, under_headings
from qa_data.errors import EncodingError, InputError
from qa_data.files.html_text import LESS_THAN, outline
from qa_data.files.opening import File, Unpacked, read_bytes, read_zipped, reading
from qa_data.files.text import decoding, read_text
from qa_data.files.word import read_paragraphs

_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n\w+:.*?\n---[ \t]*\n")
_NOTE_MARK = re.compile(r"\[\^[\w-]{1,30}\]:?")
_DEFINITION = re.compile(r"(?<=\S)\n\n?: +")
_CHARSET = re.compile(rb"""(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)[\s="']+([\w-]+)""")
_COMPLETE_TAG = re.compile(r"(?is)<(?:[/!]|(?:br|hr|wbr)\b|.*(?:=|/>))")
_ENCRYPTED = "META-INF/encryption.xml"


def _escape_unclosed_scripts(text: str) -> str:
    """Escape a <script> or the like that is never closed, which would hide the rest."""
    for tag in ("script", "style", "title", "textarea", "iframe"):
        closed = max((end.end() for end in re.finditer(f"(?i)</{tag}", text)), default=0)
        opening = rf"(?i)<(?={tag}\b(?![^<>]{{0,500}}/>))"
        text = text[:closed] + re.sub(opening, LESS_THAN, text[closed:])
    return text


def _decoded(page: File) -> str:
    """Decode a page as it declares, unless it has since been saved as UTF-8."""
    declared = _CHARSET.search(read_bytes(page), endpos=100_000)
    if declared and (known := webencodings.lookup(declared[1].decode())):
        for encoding in (None, known.codec_info.name.replace("utf-16-le", "utf-8")):
            with suppress(EncodingError), decoding(encoding):
                return read_text(page)
    return read_text(page)


def read_html(file: File) -> Iterator[Section]:
    return under_headings(outline(_escape_unclosed_scripts(_decoded(file))))


def read_markdown(file: File) -> Iterator[Section]:
    body = _DEFINITION.sub(": ", _NOTE_MARK.sub("", _FRONT_MATTER.sub("", read_text(file))))
    markdown = MarkdownIt().enable("table")
    blocks = markdown.parse(_escape_unclosed_scripts(body))
    for block in blocks:
        closed = set(re.findall(r"</([\w:-]+)", block.content.lower()))
        for tag in (token for token in block.children or () if token.type == "html_inline"):
            if not _COMPLETE_TAG.match(tag.content) and tag.content[1:-1].lower() not in closed:
                tag.type = "text"  # as in List<String>
    return under_headings(outline(markdown.renderer.render(blocks, markdown.options, {})))


def read_epub(file: File) -> Iterator[Section]:
    with reading(file), zipfile.ZipFile(io.BytesIO(read_zipped(file, "split it"))) as book:
        try:
            names = _chapters(book)
            if _locked(book).intersection(names):
                raise InputError(f"{file} is locked by DRM; use a copy without it.")
            chapters = [Unpacked(f"{file}/{name}", book.read(name)) for name in names]
        except (KeyError, IndexError, ElementTree.ParseError, RuntimeError):
            raise zipfile.BadZipFile from None
    for chapter in chapters:
        with decoding(None):  # the format allows only UTF-8 and UTF-16
            sections = list(read_html(chapter))
        yield from sections


def _elements(book: zipfile.ZipFile, name: str, tag: str) -> list[dict[str, str]]:
    return [e.attrib for e in ElementTree.fromstring(book.read(name)).iterfind(f".//{{*}}{tag}")]


def _chapters(book: zipfile.ZipFile) -> list[str]:
    """Return the book's chapters in the order of its spine, without the table of contents."""
    package = _elements(book, "META-INF/container.xml", "rootfile")[0]["full-path"]
    items = {item["id"]: item for item in _elements(book, package, "item")}
    spine = (items[entry["idref"]] for entry in _elements(book, package, "itemref"))
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item["href"])))
        for item in spine
        if "html" in item["media-type"] and "nav" not in item.get("properties", "").split()
    ]


def _locked(book: zipfile.ZipFile) -> set[str]:
    """Return the encrypted parts. Fonts often are, also in a book that is free to read."""
    if _ENCRYPTED not in book.namelist():
        return set()
    return {unquote(part["URI"]) for part in _elements(book, _ENCRYPTED, "CipherReference")}


def read_word(file: File) -> Iterator[Section]:
    parts: list[tuple[str, list[str]]] = [("", [])]
    for text, is_heading in read_paragraphs(file):
        if is_heading:
            parts.append((text, []))
        else:
            parts[-1][1].append(text)
    return under_headings(parts)
