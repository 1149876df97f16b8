"""Index a corpus, train on science exam questions, and score by grade, as a library user would."""

import argparse

import qa_lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder of AI2's questions; downloaded if left out")
    parser.add_argument("--corpus", action="append", default=[], help="documents; the same")
    parser.add_argument("--curriculum", default="none", help="such as spl-mixed or fixed")
    parser.add_argument("--features", default="auto", help="auto, lexical or linguistic")
    parser.add_argument("--split", default="test", help="the split to score")
    parser.add_argument("--out", help="a folder to save the model in")
    settings = vars(parser.parse_args())
    out, split = settings.pop("out"), settings.pop("split")

    try:
        model = qa_lab.train("science", **settings)
        if out:
            model.save(out)
        result = model.evaluate(qa_lab.read_split("science", split, settings["data"]))
    except qa_lab.InputError as error:
        parser.exit(2, f"{error}\n")

    for name, part in ({split: result} | result["by_category"]).items():
        low, high = part["interval"]
        print(f"{name} accuracy {part['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
