"""Reads a Word document as it prints, with its tracked changes accepted."""

import html
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from posixpath import basename, join, normpath, split
from xml.etree.ElementTree import Element, ParseError, fromstring

from qa_data.files.html_text import text_of_html
from qa_data.files.notation import UNREAD_FORMULA, formula, in_fonts, numeral
from qa_data.files.opening import File, read_zipped, reading

# Fallback is a second copy for old programs, and rt is a pronunciation above the line.
_UNREAD = {"del", "moveFrom", "pPrChange", "rPrChange", "Fallback", "rt"}
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "&#10;", "cr": "&#10;", "noBreakHyphen": "-"}
_HEIGHTS = {"superscript": "<sup>{}</sup>", "subscript": "<sub>{}</sub>"}
_EXPONENT, _LEAST_LIFT = re.compile(r"[-\u2212]?\d{1,3}"), 5  # half-points
_DRAWN = re.compile(r"(?i)Equation\.\w| *EQ\b")  # MathType's objects, and Word's old fields
_SYMBOL = re.compile(r'(?i) *SYMBOL +"?(?:0x([\da-f]{1,4})|(\d{1,5}))(?:.*\\f *"?([^"\\]+))?')
_PRINTED = {"sym", "instrText", "fldSimple", *_SIGNS}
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
    with reading(file), zipfile.ZipFile(io.BytesIO(read_zipped(file))) as archive:
        try:
            main = _linked(archive, "")["officeDocument"]
            parts = _linked(archive, main)
            styles, lists = (_xml(archive, parts.get(kind)) for kind in ("styles", "numbering"))
            body = _xml(archive, main).findall("body")[0]
            _gather_fields(body)
            return list(_Reader(styles, lists).paragraphs(body))
        except (LookupError, ValueError, ParseError, RuntimeError):
            raise zipfile.BadZipFile from None


def _xml(archive: zipfile.ZipFile, name: str | None) -> Element:
    """Parse a part, without its namespaces and what is never read. Marks of deletion stay."""
    root = fromstring(archive.read(name) if name and name in archive.namelist() else "<absent/>")
    for node in reversed(list(root.iter())):
        node.tag = "mathText" if node.tag.endswith("math}t") else node.tag.rpartition("}")[2]
        node.attrib = {key.rpartition("}")[2]: value for key, value in node.items()}
        node[:] = [child for child in node if child.tag not in _UNREAD or not len(child)]
        if node.tag == "rFonts":  # one for ASCII, and one for the other characters
            node.set("val", f"{node.get('ascii', '')};{node.get('hAnsi', '')}")
        elif node.tag == "tr" and node.find("trPr/del") is not None:
            node.clear()
    return root


def _linked(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """Return the names of the parts that a part links to, by their kind."""
    folder, name = split(part)
    return {
        basename(link.attrib["Type"]): normpath(join(folder, link.attrib["Target"])).lstrip("/")
        for link in _xml(archive, join(folder, f"_rels/{name}.rels"))
    }


def _gather_fields(body: Element) -> None:
    """Hide each field's instruction. A field with no stored result keeps it on its last mark.

    An equation in an instruction stays, since the field's result is only a picture of it.
    """
    texts: list[Element] = []
    opened: list[tuple[int, str | None]] = []  # a field's first text, and its whole instruction
    for node in body.iter():
        mark = node.get("fldCharType")
        if node.tag in _PRINTED or (node.tag == "t" and (node.text or "").strip()):
            texts.append(node)
        elif mark == "begin":
            opened.append((len(texts), None))
        elif mark and opened:
            start, instruction = opened.pop()
            if instruction is None:
                instruction = "".join(part.text or "" for part in texts[start:])
                for part in texts[start:]:
                    if part.tag != "t" or mark == "separate":  # that mark may have been deleted
                        part.tag = "instrText"
                del texts[start:]
            if mark == "separate":
                opened.append((start, instruction))
            elif len(texts) == start:
                node.set("instr", instruction)
                texts.append(node)


def _printed_by(instruction: str, fonts: str) -> str:
    """Return as HTML what a field or an object with no stored text prints, in a run's fonts."""
    if found := _SYMBOL.match(instruction):
        code = int(found[1], 16) if found[1] else int(found[2])
        is_japanese = "\\j" in instruction
        typed = code.to_bytes(3).decode("cp932", "replace")[-1] if is_japanese else chr(code)
        sign = in_fonts(typed, (found[3] or fonts).strip())
        return f"&#{ord(sign)};"  # HTML, like Word, takes 128 to 159 from Windows-1252
    return UNREAD_FORMULA if _DRAWN.match(instruction) else ""


def _settings(node: Element, path: str) -> Settings:
    """Return the value of each element on the path. A switch with no value is on."""
    return {found.tag: found.get("val", "1") for found in node.iterfind(path)}


class _Reader:
    def __init__(self, styles: Element, lists: Element) -> None:
        self._styles = {style.get("styleId"): _settings(style, ".//*") for style in styles}
        self._lists = dict(_lists(lists))

    def _style(self, name: str | None, ancestors: int = 20) -> Settings:
        own = self._styles.get(name, {}) if name and ancestors else {}
        return self._style(own.get("basedOn"), ancestors - 1) | own if own else {}

    def paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        joined: list[Element] = []  # a paragraph whose mark is deleted runs on into the next
        last = parent.findall("p")[-1:]
        for node in parent:
            cells = node.findall("tc")
            if len(cells) > 1 and all(len(cell.findall(".//p")) <= 1 for cell in cells):
                row = list(self.paragraphs(node)) or [Paragraph("")]
                yield Paragraph("\t".join(cell.text for cell in row), False, row[0].outer_numbers)
                continue
            if node.tag == "p":
                joined.append(node)
                if node in last or {"del", "moveFrom"}.isdisjoint(_settings(node, "pPr/rPr/*")):
                    yield from self._paragraph(joined)
                    joined = []
            yield from self.paragraphs(node)  # a paragraph may hold a text box

    def _paragraph(self, joined: list[Element]) -> list[Paragraph]:
        """Return one paragraph in the form of the last, unless all of it is hidden."""
        own = _settings(joined[-1], "pPr//*")
        style = self._style(own.get("pStyle"))
        text = text_of_html("<body>" + "".join(self._html(node, style) for node in joined))
        look = style | own
        if not text and look.get("vanish", "0") not in _OFF:
            return []
        names = (own.get("pStyle", ""), style.get("name", ""))  # only the name is always English
        is_heading = any(name.lower().startswith(("heading", "title")) for name in names)
        if count := self._lists.get(look.get("numId", "0")):
            outer, number = count(int(look.get("ilvl", 0)) % _DEPTHS)
            if number and ("numId" in own or not is_heading):
                return [Paragraph(f"{number})\t{text}", is_heading, outer)]
        return [Paragraph(text, is_heading)]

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
                return (
                    _at_its_height("".join(parts), look) if look.get("vanish", "0") in _OFF else ""
                )
            case "t" | "mathText":
                return html.escape(in_fonts(node.text or "", look.get("rFonts", "")), quote=False)
            case "sym" | "symEx":
                typed = chr(int(node.attrib["char"], 16))
                return html.escape(in_fonts(typed, node.get("font", "")), quote=False)
            case "OLEObject" | "fldChar" | "fldSimple" if not any(parts):
                instruction = node.get("instr", node.get("ProgID", ""))
                return _printed_by(instruction, look.get("rFonts", ""))
            case "phant" if own.get("show") in _OFF:
                return ""
            case "checkBox":
                box = _settings(node, "*")
                return "\u2610" if box.get("checked", box.get("default", "0")) in _OFF else "\u2612"
            case "ddList" if entries := node.findall("listEntry"):
                chosen = entries[int(_settings(node, "*").get("result", 0))]
                return html.escape(chosen.attrib["val"])
            case "oMath":
                return f"<math>{''.join(parts)}</math>"
        return _SIGNS.get(node.tag) or formula(node.tag, own, parts)


def _at_its_height(run: str, look: Settings) -> str:
    """Mark a run that is raised or lowered. A power may also have been lifted by some points."""
    lift = look.get("position", "")
    if lift.isdecimal() and int(lift) >= _LEAST_LIFT and _EXPONENT.fullmatch(run):
        return f"<sup>{run}</sup>"
    return _HEIGHTS.get(look.get("vertAlign", ""), "{}").format(run)


def _count(levels: list[Settings], counts: dict[int, int], depth: int) -> tuple[str, str]:
    """Count an item, and return its outer numbers and its own. `counts` has each depth's last."""
    level = levels[depth]
    if "startOverride" in level:  # the list's first item restarts the count
        level["start"] = level.pop("startOverride")
        counts.pop(depth, None)
    if depth in counts:
        counts[depth] += 1
    for k in range(_DEPTHS):
        if k <= depth:  # an outer level that was skipped begins too
            counts.setdefault(k, int(levels[k].get("start", 1)))
        elif levels[k].get("lvlRestart") != "0":
            counts.pop(k, None)
    *outer, own = (numeral(counts[k], levels[k].get("numFmt", "none")) for k in range(depth + 1))
    shown = (number for k, number in enumerate(outer, 1) if f"%{k}" in level.get("lvlText", ""))
    return "".join(f"{number}." for number in shown), own


def _lists(numbering: Element) -> Iterator[tuple[str | None, Callable[[int], tuple[str, str]]]]:
    """Yield each list's id and counter. Lists that share a definition share their counts."""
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
        yield own.get("numId"), partial(_count, levels, counts.setdefault(shared, {}))
