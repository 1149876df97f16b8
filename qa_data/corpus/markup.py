"""Reads documents that mark their headings: HTML, Markdown, EPUB and Word."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from posixpath import dirname, join, normpath
from urllib.parse import unquote
from xml.etree import ElementTree

import webencodings
from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from qa_data.corpus.sections import Section, tidy, under_headings
from qa_data.errors import EncodingError, InputError
from qa_data.files.html_text import text_of_html
from qa_data.files.notation import RESTORED, SHIELDED, TEX
from qa_data.files.opening import File, Unpacked, read_bytes, read_zipped, reading
from qa_data.files.text import decoding, read_text
from qa_data.files.word import read_paragraphs

_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n\w+:.*?\n---[ \t]*\n")
_CHARSET = re.compile(rb"""(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)[\s="']+([\w-]+)""")
_RAW_BLOCK = re.compile(r"(?ims)^ *<(?:(script|style|textarea)\b|!--).*?((?(1)</\1|-->)|\Z)")
_CDATA = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(\]\]>|\Z)")  # XHTML's, past comments
_LOCKS = "META-INF/encryption.xml"
_COMPLETE_TAG = re.compile(r"(?is)<(?:[/!]|(?:br|hr|wbr)\b|.*(?:=|/>| hidden>))")


def _sections(text: str) -> Iterator[Section]:
    """Cut a text that has a line for each paragraph, and a form feed before each heading."""
    parts = (part.split("\n") for part in re.split(r"\f\s*", f"\n{text}"))
    return under_headings((lines[0], lines[1:]) for lines in parts)


def _decoded(page: File) -> str:
    """Decode a page as it declares, unless it has since been saved as UTF-8."""
    declared = _CHARSET.search(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", read_bytes(page)[:100_000]))
    if declared and (known := webencodings.lookup(declared[1].decode())):
        name = known.codec_info.name.replace("utf-16-le", "utf-8")
        if name == "iso2022_jp" and b"\x1b" in read_bytes(page):  # it would pass for UTF-8
            with decoding("iso2022_jp_ext"):
                return read_text(page)
        for encoding in (None, name):
            with suppress(EncodingError), decoding(encoding):
                return read_text(page)
    return read_text(page)


def read_html(file: File) -> Iterator[Section]:
    return _sections(text_of_html(_decoded(file)))


def read_markdown(file: File) -> Iterator[Section]:
    markdown = MarkdownIt().enable("table").use(deflist_plugin)
    markdown.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    text = _FRONT_MATTER.sub("", read_text(file))
    text = re.sub(rf"{TEX}|(?<=\d)\*(?=\d)", lambda found: found[0].translate(SHIELDED), text)
    if not all(end for _, end in _RAW_BLOCK.findall(text)):  # it would run to the end of the file
        markdown.disable("html_block")
    blocks = markdown.parse(text)
    for block in blocks:
        block.hidden |= block.type.startswith("footnote_reference")  # the frame of a note's text
        closed = set(re.findall(r"</([\w:-]+)", block.content.lower()))
        for tag in (token for token in block.children or () if token.type == "html_inline"):
            if not _COMPLETE_TAG.match(tag.content) and tag.content[1:-1].lower() not in closed:
                tag.type = "text"  # as in List<String>
    page = markdown.renderer.render(blocks, markdown.options, {})
    return _sections(text_of_html(page).translate(RESTORED))


def read_epub(file: File) -> Iterator[Section]:
    with reading(file), zipfile.ZipFile(io.BytesIO(read_zipped(file))) as book:
        try:
            names = _chapters(book)
            locked = _elements(book, _LOCKS, "CipherReference") if _LOCKS in book.namelist() else []
            if any(unquote(part["URI"]) in names for part in locked):  # and not only fonts
                raise InputError(f"{file} is locked by DRM; use a copy without it.")
            chapters = [Unpacked(f"{file}/{name}", book.read(name)) for name in names]
        except (KeyError, IndexError, ElementTree.ParseError, RuntimeError):
            raise zipfile.BadZipFile from None
    for chapter in chapters:
        with decoding(None):  # the format allows only UTF-8 and UTF-16
            page = _decoded(chapter)
        page = _CDATA.sub(lambda found: escape(found[1]) if found[2] else found[0], page)
        yield from _sections(text_of_html(page))


def _elements(book: zipfile.ZipFile, name: str, tag: str) -> list[dict[str, str]]:
    return [e.attrib for e in ElementTree.fromstring(book.read(name)).iterfind(f".//{{*}}{tag}")]


def _chapters(book: zipfile.ZipFile) -> list[str]:
    """Return the book's chapters in the order of its spine, without the table of contents."""
    package = _elements(book, "META-INF/container.xml", "rootfile")[0]["full-path"]
    items = {item["id"]: item for item in _elements(book, package, "item")}
    spine = (items[entry["idref"]] for entry in _elements(book, package, "itemref"))
    links = (
        unquote(item["href"].partition("#")[0])  # some spines list each heading of a chapter
        for item in spine
        if "html" in item["media-type"] and "nav" not in item.get("properties", "").split()
    )
    return [normpath(join(dirname(package), link)) for link in dict.fromkeys(links)]


def read_word(file: File) -> Iterator[Section]:
    lines = ((p.is_heading, tidy(p.outer_numbers + p.text)) for p in read_paragraphs(file))
    return _sections("\n".join("\f" * is_heading + text for is_heading, text in lines if text))
