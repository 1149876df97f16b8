"""Train a memory network on bAbI and show the memories that it uses, as a library user would."""

import argparse

import qa_lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="bAbI's folder or archive; downloaded if left out")
    parser.add_argument("--babi-task", type=int, default=0, help="one task; by default, all")
    parser.add_argument("--model", default="memnn", help="or memnn-adaptive or memn2n")
    parser.add_argument("--curriculum", default="none", help="such as spl-mixed+ee")
    parser.add_argument("--split", default="test", help="the split to score")
    parser.add_argument("--out", help="a folder to save the model in")
    settings = vars(parser.parse_args())
    out, split = settings.pop("out"), settings.pop("split")

    try:
        model = qa_lab.train("babi", **settings)
        if out:
            model.save(out)
        questions = qa_lab.read_split("babi", split, settings["data"])
    except qa_lab.InputError as error:
        parser.exit(2, f"{error}\n")

    questions = [q for q in questions if settings["babi_task"] in (0, q.task)]
    for name, part in model.evaluate(questions)["by_category"].items():
        print(f"{name}: {split} accuracy {part['accuracy']:.1%}")
    [prediction] = model.predict(questions[:1])
    print(
        *(evidence.text for evidence in prediction.evidence),
        questions[0].question,
        prediction.answer,
    )


if __name__ == "__main__":
    main()
