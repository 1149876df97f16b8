"""Reads a Word document as it prints, with its tracked changes accepted."""

import io
import zipfile
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from mammoth.docx.dingbats import dingbats
from roman_numerals import RomanNumeral

from qa_data.files.notation import LEVEL, LOWERED, RAISED, formula, on_one_line
from qa_data.files.opening import File, read_zipped, reading

_UNREAD = {"del", "moveFrom", "Fallback", "pPrChange", "rPrChange"}  # Fallback is a second copy
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEIGHTS = {"superscript": RAISED + "{}" + LEVEL, "subscript": LOWERED + "{}"}
_OFF = ("0", "false", "off")


class Paragraph(NamedTuple):
    text: str  # an automatic list's number or letter stands first, as in "2)\tText"
    is_heading: bool


def read_paragraphs(file: File) -> list[Paragraph]:
    """Read the body, without headers, footers or notes. A table's row is one paragraph."""
    with reading(file), zipfile.ZipFile(io.BytesIO(read_zipped(file, "split it"))) as archive:
        try:
            main = _linked(archive, "")["officeDocument"]
            parts = _linked(archive, main)
            styles, lists = (_xml(archive, parts.get(kind)) for kind in ("styles", "numbering"))
            return list(_Reader(styles, lists).paragraphs(_xml(archive, main).findall("body")[0]))
        except (LookupError, ValueError, ParseError, RuntimeError):
            raise zipfile.BadZipFile from None


def _xml(archive: zipfile.ZipFile, name: str | None) -> Element:
    """Parse a part, without its namespaces and without what is never read."""
    root = fromstring(archive.read(name) if name and name in archive.namelist() else "<absent/>")
    for node in reversed(list(root.iter())):
        node.tag = node.tag.rpartition("}")[2]
        node.attrib = {key.rpartition("}")[2]: value for key, value in node.items()}
        node[:] = [child for child in node if child.tag not in _UNREAD or node.tag == "rPr"]
    return root


def _linked(archive: zipfile.ZipFile, name: str) -> dict[str, str]:
    """Return the names of the parts that a part links to, by their kind."""
    folder, base = dirname(name), basename(name)
    links = [link.attrib for link in _xml(archive, join(folder, f"_rels/{base}.rels"))]
    return {
        basename(link["Type"]): normpath(join(folder, link["Target"])).lstrip("/") for link in links
    }


def _settings(node: Element, path: str) -> dict[str, str]:
    return {found.tag: found.get("val", found.get("ascii", "1")) for found in node.iterfind(path)}


def _in_font(font: str, text: str) -> str:
    """Return the signs that a font such as Symbol shows for these characters."""
    return "".join(chr(dingbats.get((font, ord(c) % 0xF000), ord(c))) for c in text)


class _Reader:
    def __init__(self, styles: Element, lists: Element) -> None:
        self._styles = {style.get("styleId", ""): _settings(style, ".//*") for style in styles}
        self._lists = {node.get("numId", ""): node for node in lists.iterfind("num")}
        self._kinds = {  # by number, and by the name of the list style that they define
            name: kind
            for kind in lists.iterfind("abstractNum")
            for name in (kind.get("abstractNumId"), *_settings(kind, "styleLink").values())
        }
        self._counts: dict[Element, dict[int, int]] = {}  # lists of one kind count as one
        self._begun: set[tuple[Element, int]] = set()

    def _style(self, name: str | None, depth: int = 20) -> dict[str, str]:
        own = self._styles.get(name, {}) if name and depth else {}
        return self._style(own.get("basedOn"), depth - 1) | own if own else {}

    def paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        for node in parent:
            cells = node.findall("tc")
            if len(cells) > 1 and all(len(cell.findall(".//p")) <= 1 for cell in cells):
                yield Paragraph("\t".join(cell.text for cell in self.paragraphs(node)), False)
                continue
            if node.tag == "p":
                own = _settings(node, "pPr//*")
                style = self._style(own.get("pStyle"))
                text, both = on_one_line(self._text(node, style)), style | own
                is_heading = own.get("pStyle", "").lower().startswith(("heading", "title"))
                if text or (both.get("vanish", "0") in _OFF and _UNREAD.isdisjoint(own)):
                    label = self._label(both, "numId" in own or not is_heading)
                    yield Paragraph(label + text, is_heading)
            yield from self.paragraphs(node)  # a paragraph may hold a text box

    def _text(self, node: Element, look: dict[str, str]) -> str:
        if node.tag == "r":
            own = _settings(node, "rPr/*")
            look = look | self._style(own.get("rStyle")) | own
            if look.get("vanish", "0") not in _OFF:
                return ""
        if node.tag in ("t", "sym"):
            text = chr(int(node.attrib["char"], 16)) if node.tag == "sym" else node.text or ""
            return _in_font(node.get("font", look.get("rFonts", "")), text)
        inside = (child for child in node if not child.tag.endswith(("Pr", "txbxContent")))
        parts = [self._text(child, look) for child in inside]
        text = _SIGNS.get(node.tag) or formula(node.tag, _settings(node, f"{node.tag}Pr/*"), parts)
        if node.tag == "r":
            return _HEIGHTS.get(look.get("vertAlign", ""), "{}").format(text)
        return text.replace(LEVEL + RAISED, "")  # Word cuts runs anywhere

    def _label(self, look: dict[str, str], shown: bool) -> str:
        """Count the next item of a list, and return its number or letter. A bullet gives none."""
        if (own := self._lists.get(look.get("numId", "0"))) is None:
            return ""
        depth = int(look.get("ilvl", 0))
        kind = self._kinds.get(_settings(own, "*").get("abstractNumId", ""), own)
        kind = self._kinds.get(_settings(kind, "*").get("numStyleLink", ""), kind)
        level = _settings(kind, f"lvl[@ilvl='{depth}']/*")
        level |= _settings(own, f"lvlOverride[@ilvl='{depth}']//*")
        counts = self._counts.setdefault(kind, {})
        if "startOverride" in level and (own, depth) not in self._begun:
            counts.pop(depth, None)
            self._begun.add((own, depth))
        start = int(level.get("startOverride", level.get("start", 1)))
        number = counts[depth] = counts.get(depth, start - 1) + 1
        for deeper in range(depth + 1, 9):
            if kind.find(f"lvl[@ilvl='{deeper}']/lvlRestart[@val='0']") is None:
                counts.pop(deeper, None)
        form, label = level.get("numFmt", "bullet"), str(number)
        if form.endswith(("Letter", "Roman")) and 0 < number < 4000:
            letters = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
            label = letters if form.endswith("Letter") else str(RomanNumeral(number))
        label = label.lower() if form.startswith("lower") else label
        return f"{label})\t" if shown and form not in ("bullet", "none") else ""
