"""The files that people read: `runs.csv`, the table in three forms, and one page."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined

from curricula.studies import plots, tables
from curricula.studies.folder import write_text
from curricula.studies.results import Study

_CAPTIONS = (
    "Paired differences, with corrected intervals. Red ones exclude zero.",
    "Learning curves of up to eight arms, averaged over seeds.",
    "Overlap of picks: the percentage of the first half that two arms share. Chance is 50.",
    "Parameter change against beta, with standard errors (the paper's Figure 2).",
    "Samples of each group admitted by each step (Figure 3): up to eight arms and ten groups.",
    "Test accuracy of each group by step (Figure 4): up to six arms. It chose nothing.",
)
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "study", "font.size": 9}


def write_report(study: Study) -> Path:
    grid, folder = study._grid, study.folder
    write_text(folder / "runs.csv", tables.as_csv(study.runs))
    write_text(folder / "table.csv", tables.as_csv(study.table))
    write_text(folder / "table.md", f"{study}\n")
    write_text(folder / "table.tex", tables.latex(grid, study.table))
    pages = Environment(
        loader=PackageLoader("curricula"), autoescape=True, undefined=StrictUndefined
    )
    with matplotlib.rc_context(_STYLE):
        sections = [_section(study, task) for task in grid["tasks"]]
    write_text(folder / "report.html", pages.get_template("report.html").render(tasks=sections))
    return folder / "report.html"


def _section(study: Study, task: Mapping[str, Any]) -> dict[str, Any]:
    grid, name, done = study._grid, task["name"], study._done(task["name"])
    rows = [row for row in study.table if row["task"] == name]
    records = [record for own in done.values() for record in own]
    picks = {
        arm: sum((Counter(record["picks"]) for record in own), Counter[str]())
        for arm, own in done.items()
    }
    return {
        "heading": tables.heading(grid, task),
        "conclusion": tables.conclusion(grid, task, rows, study.runs),
        "cells": tables.cells_of(grid, rows),
        "clustered": all(record["clusters"][task["judged_on"]] for record in records),
        "plots": list(_plots(study, name, rows)),
        "picks": {arm: counts for arm, counts in picks.items() if counts},
        "failed": [run for run in study.runs if run["task"] == name and run["error"]],
        "warnings": Counter(
            doubt for record in records for doubt in record["warnings"]
        ).most_common(10),
    }


def _plots(study: Study, task: str, rows: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    done, shown = study._done(task), (tables.scale_of(study._grid), study._grid["metric"])
    figures = (
        plots.differences(rows, *shown),
        plots.learning_curves(done, *shown),
        plots.overlap(done),
        plots.change_against_beta(done, study._done(task, tuning=True)),
        plots.picks_by_group(done),
        plots.accuracy_by_group(done),
    )
    for caption, figure in zip(_CAPTIONS, figures, strict=True):
        if figure is not None:
            figure.savefig(drawn := io.BytesIO(), format="svg", metadata={"Date": None})
            yield caption, base64.b64encode(drawn.getvalue()).decode()
