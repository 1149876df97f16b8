"""Writes raised text, symbols, formulas and the numbers of lists, as in 10^3, (a+b)/2 and iv."""

import re

from mammoth.docx.dingbats import dingbats
from roman_numerals import RomanNumeral

UNREAD_FORMULA = "\u27e8formula\u27e9"  # stands for one that is only drawn
_IN_TEX = r"(?:(?!</|-->|\n\n)[^$`])++"
TEX = rf"(?<!\\)(?:\$\${_IN_TEX}\$\$|\$(?!\s){_IN_TEX}(?<!\s)\$(?!\d))"
# Signs that are not Markdown's wait in a private part of Unicode while the rest is rendered.
SHIELDED = {ord(sign): 0x10FE00 + ord(sign) for sign in "*_\\<[`+-="}
RESTORED = {private: code for code, private in SHIELDED.items()}
_NOTE_MARK = re.compile(r"\[.*\]|[*\u2020\u2021]+")
_NO_POWER = re.compile(r"st|nd|rd|th|TM|[\u00ae\u2122\u00b0\u2032\u2033]*")
_ENDS_CLAUSE = re.compile(r"""(?:[.,;:!?"\u201d]|[a-z]{4})$""")
_OPERATION = re.compile(r"\w ?[-\u2212+=/\u2192] ?\w")
_ONE_TERM = re.compile(r"[-\u2212]?(?:[\d.,]+|[^\W\d]+\d*|\W)|\([^()]*\)")
_SPACE_AT_A_SIGN = re.compile(r"(?<=[^\w),;]) | (?![\w(\u221a])")


def superscript(before: str, raised: str) -> str:
    """Write raised text after `before`: 10^3 and 4th, but nothing for a footnote's mark.

    A number is such a mark after punctuation, and after a long word unless it is 2 or 3.
    """
    raised = raised.strip().removeprefix("^")
    numbers = re.fullmatch(r"\d+(?:[,\u2013] ?\d+)*", raised)
    is_power = raised in ("2", "3") and before[-1:].isalpha()
    is_note = numbers and _ENDS_CLAUSE.search(before[-4:]) and not is_power
    if is_note or _NOTE_MARK.fullmatch(raised):
        return ""
    if _NO_POWER.fullmatch(raised) or not before[-1:].strip():
        return raised
    return f"^{_term(raised) if _OPERATION.search(raised) else raised}"


def subscript(before: str, lowered: str) -> str:
    """Write lowered text after `before`: H2O, but 101_2 and x_(n+1), which would be misread."""
    after_number = re.search(r"[\d\u220f\u2211\u222b]$", before[-1:])  # or a sum or an integral
    if lowered.strip() and (after_number or _OPERATION.search(lowered)):
        return f"_{_term(lowered)}"
    return lowered


def in_fonts(typed: str, fonts: str) -> str:
    """Return what a font such as Symbol shows. A second font, after a ";", serves all but ASCII."""
    first, _, second = re.sub(" ?MT", "", fonts).title().partition(";")
    keys = ((first if sign.isascii() else second or first, ord(sign) % 0xF000) for sign in typed)
    return "".join(map(chr, map(dingbats.get, keys, map(ord, typed))))


def numeral(number: int, form: str) -> str:
    """Write an item's number in a form of Word's or of CSS, such as lowerLetter or upper-roman."""
    found = re.search(r"(lower|upper)-?(roman|letter|alpha|latin)", form.lower())
    if not found or not 0 < number < 4000:
        return "" if form in ("bullet", "none") else str(number)
    letters = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)  # Z, AA, BB
    written = str(RomanNumeral(number)) if found[2] == "roman" else letters
    return written.lower() if found[1] == "lower" else written


def _term(text: str) -> str:
    return text.strip() if _ONE_TERM.fullmatch(text.strip()) else f"({text.strip()})"


def _with_scripts(base: str, lowered: str, raised: str) -> str:
    base = base.rstrip(" \u2061")
    if raised.strip():
        return f"{base}{subscript(base, lowered)}^{_term(raised)} "
    return base + subscript(base, lowered) + (" " if re.search("[a-z]{2}$", base) else "")  # log2 8


def formula(name: str, settings: dict[str, str], parts: list[str]) -> str:
    """Write an element of MathML or of Word's equations, whose parts are already written."""
    first, second, third, *_ = *parts, "", "", ""
    has_bar = settings.get("type") != "noBar" and settings.get("linethickness") not in ("0", "0px")
    match name:
        case "math":
            return _SPACE_AT_A_SIGN.sub("", re.sub(r"[ \u2061-\u2064]+", " ", "".join(parts)))
        case "mi" | "mn" | "mo" | "semantics" | "maction":  # any other part repeats the first
            return first.strip()
        case "mfrac" | "f" if has_bar and first:
            return f" {_term(first)}/{_term(second)} "
        case "msup" | "sSup":
            return _with_scripts(first, "", second)
        case "msub" | "sSub" | "msubsup" | "sSubSup" | "munder" | "limLow" | "munderover":
            return _with_scripts(first, second, third)
        case "nary" | "sPre":
            sign = settings.get("chr", "\u222b") if name == "nary" else ""
            return _with_scripts(sign, first, second) + third
        case "mroot" | "rad" if first and second:
            base, degree = (first, second) if name == "mroot" else (second, first)
            return f" {_term(base)}^(1/{_term(degree)}) "
        case "msqrt" | "rad":
            return f"\u221a{_term(''.join(parts))} "
        case "acc" | "bar" | "groupChr":
            return first + settings.get("chr", {"acc": "\u0302", "bar": "\u0305"}.get(name, ""))
        case "d" | "mfenced":
            left = settings.get("begChr", settings.get("open", "("))
            right = settings.get("endChr", settings.get("close", ")"))
            return left + settings.get("sepChr", "|" if name == "d" else ",").join(parts) + right
        case "mtable" | "m" | "eqArr" | "oMathPara":
            return "; ".join(parts)
        case "mfrac" | "f" | "mtr" | "mr" | "func" | "mmultiscripts" | "apply":
            return " ".join(parts)
        case "mspace" | "mphantom":
            return " "
    return "".join(parts)
