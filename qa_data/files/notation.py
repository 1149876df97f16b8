"""Writes powers, fractions and whole formulas on one line, as in 10^3, 2 1/2 and (a+b)/2."""

import re

# Readers mark text with these, which Unicode keeps for a program's own use, and call `on_one_line`.
RAISED, LEVEL, LOWERED, _GAP = "\ufdd0\ufdd1\ufdd2\ufdd3"  # LEVEL ends raised text
_GAPS = f"[{_GAP}\u2061-\u2064]+"  # with MathML's invisible operators
_NEEDED_GAP = re.compile(rf"(?<=[\w)]){_GAPS}(?=[\w(\u221a])")
_TYPED_FRACTION = re.compile(rf"{RAISED}(\w+){LEVEL}(?:[/\u2044]{LOWERED}|\u2044)")
_NOTE_MARK = re.compile(r"\[.*\]|[*\u2020\u2021]+")
_ORDINAL = re.compile(r"st|nd|rd|th|[\u00ae\u2122]|TM")
_ENDS_CLAUSE = re.compile(r"""(?:[.,;:!?"\u201d]|[a-z]{4})$""")
_ONE_TERM = re.compile(r"[-\u2212]?(?:[\d.,]+|[^\W\d]+\d*|\W)|\([^()]*\)")
# By the element's name in MathML or Word. {0} is its first part, and {t[0]} that part as one term.
_FORMS = {
    name: form.replace(" ", _GAP)
    for names, form in {
        "mfrac f": " {t[0]}/{t[1]} ",
        "msup sSup": "{0}^{t[1]} ",
        "msubsup sSubSup": "{0}{1}^{t[2]} ",
        "munder limLow": "{0}_{t[1]} ",
        "munderover": "{0}_{t[1]}^{t[2]} ",
        "nary": "{chr}_{t[0]}^{t[1]} {2}",
        "msqrt": "\u221a{whole} ",
        "mroot": " {t[0]}^(1/{t[1]}) ",
        "rad": " {t[1]}^(1/{t[0]}) ",
        "sPre": " ^{t[1]}_{t[0]} {2}",
        "acc": "{0}{chr}",
        "bar": "{0}\u0305",
        "semantics maction": "{0}",  # the other parts repeat the first
        "mphantom": "",
    }.items()
    for name in names.split()
}
_BETWEEN = dict.fromkeys(("mtable", "m", "eqArr", "oMathPara"), "; ")
_BETWEEN |= dict.fromkeys(("mtr", "mr", "func", "mmultiscripts"), " ")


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
    joined = _ORDINAL.fullmatch(raised) or not raised or not before[-1:].strip()
    return raised if joined else f"^{raised}"


def formula(name: str, settings: dict[str, str], parts: list[str]) -> str:
    """Write an element of MathML or of Word's equations, whose parts are already written."""
    if name in ("mfenced", "d"):
        left = settings.get("begChr", settings.get("open", "("))
        right = settings.get("endChr", settings.get("close", ")"))
        between = settings.get("sepChr", "|") if name == "d" else settings.get("separators", ",")
        return left + between[:1].join(parts) + right
    if name not in _FORMS or not any(parts):
        return _BETWEEN.get(name, "").join(parts)
    if settings.get("type") == "noBar" or settings.get("linethickness") in ("0", "0px"):
        return " ".join(parts)  # a binomial coefficient is no fraction
    form = _FORMS["msqrt" if name == "rad" and not parts[0] else name]
    padded = [*parts, "", ""]
    whole, *terms = (
        part if _ONE_TERM.fullmatch(part) else f"({part})"
        for part in (part.strip(f" {_GAP}") for part in ("".join(parts), *padded))
    )
    sign = settings.get("chr", "\u0302" if name == "acc" else "\u222b")
    return re.sub(r"[_^]\(\)", "", form.format(*padded, t=terms, whole=whole, chr=sign))


def on_one_line(marked: str) -> str:
    """Write out the raised text, and keep a formula's terms apart where they would run together."""
    text = _TYPED_FRACTION.sub(rf"{_GAP}\1/", marked).replace(LOWERED, "")
    text = re.sub(
        f"{RAISED}([^{RAISED}{LEVEL}]*){LEVEL}",
        lambda up: superscript(up.string[max(up.start() - 4, 0) : up.start()], up[1]),
        text,
    )
    return re.sub(_GAPS, "", _NEEDED_GAP.sub(" ", text)).replace(RAISED, "^").replace(LEVEL, "")
