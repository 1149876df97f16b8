"""Reads a Word document as it prints, with its tracked changes accepted."""

import html
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename, join, normpath, split
from xml.etree.ElementTree import Element, ParseError, fromstring

from mammoth.docx.dingbats import dingbats
from roman_numerals import RomanNumeral

from qa_data.files.html_text import text_of_html
from qa_data.files.notation import formula
from qa_data.files.opening import File, read_zipped, reading

# Fallback is a second copy for old programs, and rt is a pronunciation above the line.
_UNREAD = {"del", "moveFrom", "pPrChange", "rPrChange", "Fallback", "rt"}
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "&#10;", "cr": "&#10;", "noBreakHyphen": "-"}
_HEIGHTS = {"superscript": "<sup>{}</sup>", "subscript": "<sub>{}</sub>"}
_OFF = ("0", "false", "off")
_DEPTHS = 9  # of a list
Settings = dict[str, str]


@dataclass(frozen=True)
class Paragraph:
    text: str  # an automatic list's number or letter stands first, as in "3)\tText"
    is_heading: bool = False
    outer_numbers: str = ""  # the "2." of item 2.3, which an exam does not need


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


def _linked(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """Return the names of the parts that a part links to, by their kind."""
    folder, name = split(part)
    return {
        basename(link.attrib["Type"]): normpath(join(folder, link.attrib["Target"])).lstrip("/")
        for link in _xml(archive, join(folder, f"_rels/{name}.rels"))
    }


def _settings(node: Element, path: str) -> Settings:
    """Return the value of each element on the path, or its font. A switch with no value is on."""
    return {found.tag: found.get("val", found.get("ascii", "1")) for found in node.iterfind(path)}


class _Reader:
    def __init__(self, styles: Element, lists: Element) -> None:
        self._styles = {style.get("styleId"): _settings(style, ".//*") for style in styles}
        self._lists = dict(_lists(lists))

    def _style(self, name: str | None, ancestors: int = 20) -> Settings:
        own = self._styles.get(name, {}) if name and ancestors else {}
        return self._style(own.get("basedOn"), ancestors - 1) | own if own else {}

    def paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        for node in parent:
            cells = node.findall("tc")
            if len(cells) > 1 and all(len(cell.findall(".//p")) <= 1 for cell in cells):
                row = list(self.paragraphs(node)) or [Paragraph("")]
                yield Paragraph("\t".join(cell.text for cell in row), False, row[0].outer_numbers)
                continue
            if node.tag == "p" and (paragraph := self._paragraph(node)):
                yield paragraph
            yield from self.paragraphs(node)  # a paragraph may hold a text box

    def _paragraph(self, node: Element) -> Paragraph | None:
        """Return the paragraph, unless all of it is hidden or deleted."""
        own = _settings(node, "pPr//*")
        style = self._style(own.get("pStyle"))
        look, text = style | own, text_of_html(f"<body>{self._html(node, style)}")
        if not text and (look.get("vanish", "0") not in _OFF or own.keys() & {"del", "moveFrom"}):
            return None
        names = (own.get("pStyle", ""), style.get("name", ""))  # only the name is always English
        is_heading = any(name.lower().startswith(("heading", "title")) for name in names)
        if in_list := self._lists.get(look.get("numId", "0")):
            outer, number = in_list.count(int(look.get("ilvl", 0)) % _DEPTHS)
            if number and ("numId" in own or not is_heading):
                return Paragraph(f"{number})\t{text}", is_heading, outer)
        return Paragraph(text, is_heading)

    def _html(self, node: Element, look: Settings) -> str:
        """Return the text in a part of a paragraph, with tags for what is raised or a formula."""
        own = _settings(node, f"{node.tag}Pr/*")
        if node.tag == "r":
            look = look | self._style(own.get("rStyle")) | own
        elif node.tag == "oMath":  # its own elements say what is raised
            for height in node.iter("vertAlign"):
                height.set("val", "baseline")
        inside = (child for child in node if not child.tag.endswith(("Pr", "txbxContent")))
        parts = [self._html(child, look) for child in inside]
        match node.tag:
            case "r":
                form = _HEIGHTS.get(look.get("vertAlign", ""), "{}")
                return form.format("".join(parts)) if look.get("vanish", "0") in _OFF else ""
            case "t":
                return _in_font(look.get("rFonts"), node.text or "")
            case "sym":
                return _in_font(node.get("font"), chr(int(node.attrib["char"], 16)))
            case "checkBox":
                box = _settings(node, "*")
                return "\u2610" if box.get("checked", box.get("default", "0")) in _OFF else "\u2612"
            case "ddList" if entries := node.findall("listEntry"):
                chosen = entries[int(_settings(node, "*").get("result", 0))]
                return html.escape(chosen.attrib["val"])
            case "oMath":
                return f"<math>{''.join(parts)}</math>"
        return _SIGNS.get(node.tag) or formula(node.tag, own, parts)


def _in_font(font: str | None, typed: str) -> str:
    """Return the HTML for the signs that a font such as Symbol shows for these characters."""
    signs = (dingbats.get((font, ord(sign) % 0xF000), ord(sign)) for sign in typed)
    return html.escape("".join(map(chr, signs)), quote=False)


@dataclass(frozen=True)
class _List:
    levels: list[Settings]
    counts: dict[int, int]  # the last number at each depth

    def count(self, depth: int) -> tuple[str, str]:
        """Count an item, and return its outer numbers and its own. A bullet has no number."""
        level, counts = self.levels[depth], self.counts
        if "startOverride" in level:  # the list's first item restarts the count
            level["start"] = level.pop("startOverride")
            counts.pop(depth, None)
        if depth in counts:
            counts[depth] += 1
        for k in range(depth + 1):  # an outer level that was skipped begins too
            counts.setdefault(k, int(self.levels[k].get("start", 1)))
        for deeper in range(depth + 1, _DEPTHS):
            if self.levels[deeper].get("lvlRestart") != "0":
                counts.pop(deeper, None)
        shown = (k for k in range(depth) if f"%{k + 1}" in level.get("lvlText", ""))
        return "".join(f"{self._numeral(k)}." for k in shown), self._numeral(depth)

    def _numeral(self, depth: int) -> str:
        form, number = self.levels[depth].get("numFmt", "none"), self.counts[depth]
        written = "" if form in ("bullet", "none") else str(number)
        if form.endswith(("Letter", "Roman")) and 0 < number < 4000:
            letters = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)  # Z, AA, BB
            written = letters if form.endswith("Letter") else str(RomanNumeral(number))
        return written.lower() if form.startswith("lower") else written


def _lists(numbering: Element) -> Iterator[tuple[str | None, _List]]:
    """Yield each list after its id. Lists that share a definition share their counts."""
    definitions = {  # by id, and by the name of the list style that they define
        name: node
        for node in numbering.iterfind("abstractNum")
        for name in (node.get("abstractNumId"), *_settings(node, "styleLink").values())
    }
    counts: dict[Element, dict[int, int]] = {}
    for own in numbering.iterfind("num"):
        shared = definitions.get(_settings(own, "*").get("abstractNumId"), own)
        shared = definitions.get(_settings(shared, "*").get("numStyleLink"), shared)
        levels = [
            _settings(shared, f"lvl[@ilvl='{k}']/*") | _settings(own, f"*[@ilvl='{k}']//*")
            for k in range(_DEPTHS)
        ]
        yield own.get("numId"), _List(levels, counts.setdefault(shared, {}))
