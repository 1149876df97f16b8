"""Rebuild the weights that `default` names: lexical models of MCTest and of the science exams."""

import argparse
import json
from pathlib import Path

import qa_lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(qa_lab.__file__).parent / "defaults")
    out = parser.parse_args().out
    for name, task in (("passage", "mctest"), ("index", "science")):
        model = qa_lab.train(task, features="lexical", folds=5)
        print(f"{name}: {model.report['cross_validation']['accuracy']:.1%} in cross-validation")
        model.report = {key: model.report[key] for key in ("task", "evidence", "cross_validation")}
        model.save(out / name)
        (out / name / "out_of_fold.csv").unlink()  # it quotes the data
        head = json.loads((out / name / "model.json").read_text("utf-8"))
        head |= {"source": {"task": "custom"}, "index": None}  # the paths are the builder's own
        (out / name / "model.json").write_text(json.dumps(head, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
