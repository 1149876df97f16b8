"""Write the studies' tables in docs/results.md from the files in results/.

A line `<!-- KIND NAME... -->` there opens a table, and `<!-- end -->` closes it.
"""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "results.md"
Row = dict[str, str]
Lines = list[list[str]]


def read(study: str, name: str) -> list[Row]:
    with (ROOT / "results" / study / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def points(value: str, sign: str = "") -> str:
    return value and f"{round(100 * float(value), 1) + 0.0:{sign}.1f}"


def lead(centre: str, low: str, high: str) -> str:
    """In bold if the interval excludes zero."""
    text = centre and f"{points(centre, '+')} ({points(low, '+')} to {points(high, '+')})"
    return f"**{text}**" if centre and float(low) * float(high) > 0 else text


def lead_over(row: Row, base: str) -> str:
    return lead(*(row[f"from_{base}{end}"] for end in ("", "_low", "_high")))


def rows(*studies: str) -> Lines:
    """Several studies are named in a first column. A column that would be empty is left out."""
    lines = [["Study", "Curriculum", "Test", "Paper", "From `none`", "From `random`", "Dev"]]
    lines[0] += ["Beta", "Objective", "Seconds"]
    for study in studies:
        for k, row in enumerate(read(study, "table")):
            named = [f"`{study}`" * (k == 0 and len(studies) > 1), f"`{row['curriculum']}`"]
            test = f"{points(row['mean'])} ± {points(row['error'])}"
            paper = points(row["paper"]) * (study == row["task"])
            leads = [lead_over(row, "none"), lead_over(row, "random")]
            costs = [f"{float(row[name]):.1f}" for name in ("objective", "seconds")]
            lines.append([*named, test, paper, *leads, points(row["dev"]), row["beta"], *costs])
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    return [list(line) for line in zip(*columns, strict=True)]


def claims(*studies: str) -> Lines:
    lines = [["Claim", *studies]]
    for same in zip(*(read(study, "claims") for study in studies), strict=True):
        lines.append([same[0]["claim"], *(lead(r["mean"], r["low"], r["high"]) for r in same)])
    return lines


def betas(*studies: str) -> Lines:
    values = list(dict.fromkeys(run["beta"] for run in read(studies[0], "runs")))
    lines = [["Beta", *values]]
    for runs in (read(study, "runs") for study in studies):
        changes = ([float(r["parameter_change"]) for r in runs if r["beta"] == b] for b in values)
        lines.append([runs[0]["task"], *(f"{mean(own):.1f}" for own in changes)])
    return lines


def grades(study: str, *curricula: str) -> Lines:
    waits = {(r["curriculum"], r["group"]): r["wait"] for r in read(study, "grades")}
    groups = sorted({group for _, group in waits})
    body = ([f"`{name}`", *(points(waits[name, group]) for group in groups)] for name in curricula)
    return [["Curriculum", *groups], *body]


KINDS: dict[str, Callable[..., Lines]] = {
    "rows": rows,
    "claims": claims,
    "betas": betas,
    "grades": grades,
}


def markdown(lines: Sequence[Iterable[str]]) -> str:
    head, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([head, "|---" * (head.count("|") - 1) + "|\n", *body])


def rewritten(page: str) -> str:
    def table(found: re.Match[str]) -> str:
        kind, *names = found[1].split()
        return f"<!-- {found[1]} -->\n{markdown(KINDS[kind](*names))}\n<!-- end -->"

    return re.sub(r"(?s)<!-- (.*?) -->.*?<!-- end -->", table, page)


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text("utf-8")), "utf-8", newline="")
