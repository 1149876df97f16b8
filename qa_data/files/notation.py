"""Writes raised text and formulas on one line, as in 10^3, 2 1/2 and (a+b)/2."""

import re

_NOTE_MARK = re.compile(r"\[.*\]|[*\u2020\u2021]+")
_ORDINAL = re.compile(r"st|nd|rd|th|[\u00ae\u2122]|TM")
_ENDS_CLAUSE = re.compile(r"""(?:[.,;:!?"\u201d]|[a-z]{4})$""")
_OPERATION = re.compile(r"\w ?[-\u2212+=/\u2192] ?\w")
_ONE_TERM = re.compile(r"[-\u2212]?(?:[\d.,]+|[^\W\d]+\d*|\W)|\([^()]*\)")
_SPACE_AT_A_SIGN = re.compile(r"(?<=[^\w),;]) | (?![\w(\u221a])")


def superscript(before: str, raised: str) -> str:
    """Write raised text after `before`: 10^3 and 4th, but nothing for a footnote's mark.

    A number is such a mark after punctuation, and after a long word unless it is 2 or 3.
    """
    raised = raised.strip()
    numbers = re.fullmatch(r"\d+(?:[,\u2013] ?\d+)*", raised)
    is_power = raised in ("2", "3") and before[-1:].isalpha()
    if _NOTE_MARK.fullmatch(raised) or (
        numbers and _ENDS_CLAUSE.search(before[-4:]) and not is_power
    ):
        return ""
    if _ORDINAL.fullmatch(raised) or not raised or not before[-1:].strip():
        return raised
    return f"^{_term(raised) if _OPERATION.search(raised) else raised}"


def subscript(before: str, lowered: str) -> str:
    """Write lowered text after `before`: H2O, but 101_2 and x_(n+1), which would be misread."""
    after_number = re.search(r"[\d\u220f\u2211\u222b]$", before[-1:])  # or a sum or an integral
    if lowered.strip() and (after_number or _OPERATION.search(lowered)):
        return f"_{_term(lowered)}"
    return lowered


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
        case "nary":
            return _with_scripts(settings.get("chr", "\u222b"), first, second) + third
        case "sPre":
            return _with_scripts(" ", first, second) + third
        case "mroot":
            return f" {_term(first)}^(1/{_term(second)}) "
        case "rad" if first and second:
            return f" {_term(second)}^(1/{_term(first)}) "
        case "msqrt" | "rad":
            return f"\u221a{_term(''.join(parts))} "
        case "acc" | "bar":
            return first + settings.get("chr", "\u0302" if name == "acc" else "\u0305")
        case "d" | "mfenced":
            left = settings.get("begChr", settings.get("open", "("))
            right = settings.get("endChr", settings.get("close", ")"))
            return left + settings.get("sepChr", "|" if name == "d" else ",").join(parts) + right
        case "mtable" | "m" | "eqArr" | "oMathPara":
            return "; ".join(parts)
        case "mfrac" | "f" | "mtr" | "mr" | "func" | "mmultiscripts":
            return " ".join(parts)
        case "mspace" | "mphantom":
            return " "
    return "".join(parts)
