"""A small model-written textbook, and questions on it."""

import json

FACTS = [
    ("Metals", "Copper", "conducts electricity in wires"),
    ("Metals", "Iron", "rusts in damp air"),
    ("Metals", "Mercury", "stays liquid inside thermometers"),
    ("Metals", "Gold", "keeps its shine in jewellery"),
    ("Gases", "Oxygen", "feeds a burning flame"),
    ("Gases", "Helium", "lifts party balloons"),
    ("Gases", "Neon", "glows red in signs"),
    ("Gases", "Ozone", "blocks ultraviolet rays"),
    ("Rocks", "Granite", "forms from cooling magma"),
    ("Rocks", "Chalk", "comes from tiny shells"),
    ("Rocks", "Pumice", "floats on the sea"),
    ("Rocks", "Slate", "splits into roof tiles"),
]


def write_book(path):
    parts = {}
    for topic, subject, predicate in FACTS:
        parts.setdefault(topic, []).append(f"{subject} {predicate}.")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"# {k}\n\n{' '.join(v)}\n\n" for k, v in parts.items()))
    return path


def write_questions(path):
    rows = []
    for k, (_, _, predicate) in enumerate(FACTS):
        options = [subject for _, subject, _ in FACTS[k // 4 * 4 :][:4]]
        row = {"question": f"What {predicate}?", "options": options, "answer": k % 4}
        rows.append(row | {"grade": 3 + k % 2, "split": "train" if k < 8 else "dev"})
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
