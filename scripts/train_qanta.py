"""Train QANTA on quiz bowl tossups and show its guesses, as a library user would."""

import argparse

import qa_lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder or file of QANTA's JSON or CSV")
    parser.add_argument("--model", default="qanta", help="such as qanta+ir, dan or tfidf")
    parser.add_argument("--curriculum", default="none", help="such as spl-mixed+ee")
    parser.add_argument("--split", default="test", help="the split to score")
    parser.add_argument("--out", help="a folder to save the model in")
    options = parser.parse_args()

    try:
        model = qa_lab.train(
            "quizbowl", options.data, model=options.model, curriculum=options.curriculum
        )
        if options.out:
            model.save(options.out)
        tossups = qa_lab.read_split("quizbowl", options.split, options.data)
    except qa_lab.InputError as error:
        parser.exit(2, f"{error}\n")

    for heard, accuracy in model.evaluate(tossups)["after_sentences"][options.model].items():
        print(f"{options.split} accuracy, sentences heard {heard}: {accuracy:.1%}")
    for sentence, guesses in zip(
        tossups[0].sentences, model.predict(tossups[:1])[0].guesses, strict=True
    ):
        print(f"{sentence} -> {guesses[0]['answer']}")


if __name__ == "__main__":
    main()
