"""Train the alignment model on MCTest-500, save it, and score it, as a library user would."""

import argparse

import qa_lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="MCTest's folder or zip; downloaded if left out")
    parser.add_argument("--out", help="a folder to save the model in")
    parser.add_argument("--features", default="auto", help="auto, lexical or linguistic")
    parser.add_argument("--split", default="test", help="the split to score")
    options = parser.parse_args()

    try:
        model = qa_lab.train("mctest", data=options.data, features=options.features)
        if options.out:
            model.save(options.out)
        result = model.evaluate(qa_lab.read_split("mctest", options.split, options.data))
    except qa_lab.InputError as error:
        parser.exit(2, f"{error}\n")

    low, high = result["interval"]
    print(
        f"{model.settings.features} features, {options.split} accuracy {result['accuracy']:.1%} "
        f"(95% interval {low:.1%} to {high:.1%})"
    )


if __name__ == "__main__":
    main()
