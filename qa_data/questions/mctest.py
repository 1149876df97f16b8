"""MCTest (Richardson, Burges and Renshaw 2013): `.tsv` with `.ans`, or `.txt`, loose or zipped."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, repeat
from pathlib import Path

from qa_data.errors import InputError, at_line
from qa_data.files.opening import File, Unpacked, plain_name, suffix_of
from qa_data.files.text import filled_lines, read_lines
from qa_data.questions.records import Question

_NAME = re.compile(r"(mc\d+)\.(train|dev|test)\.(tsv|txt|ans)", re.IGNORECASE)
_STORIES = {
    "mc500": {"train": 300, "dev": 50, "test": 150},
    "mc160": {"train": 70, "dev": 30, "test": 60},
}
_CATEGORIES = {"one": "single", "multiple": "multiple"}
_RESAVED = re.compile(r'^"|\t"(?:[^"\t]*"")+[^"\t]*"\t')
_TAG = re.compile(r'[\t,;|]"?(?:one|multiple): ')  # which begins each question of a story's line
_AGAIN = "copy or download the file again"


def mctest_variant(path: File) -> str | None:
    """Return "mc500" or "mc160" if this is named as an MCTest file, and else None."""
    match = _NAME.fullmatch(str(plain_name(path)))
    return match[1].lower() if match else None


def is_story(line: str) -> bool:
    """Tell whether a line holds a story's four questions, whatever separates its fields."""
    return len(_TAG.findall(line)) == 4


def read_mctest_split(
    path: Path, split: str, variant: str = "mc500", *, missing_ok: bool = False
) -> list[Question]:
    """Read a split with its answers, from a folder, an archive or a file's siblings."""
    stem = f"{variant}.{split}"
    with ExitStack() as archives:
        found = list(_find(path, stem, archives))
        tsv, ans, txt = (
            [file for file in found if suffix_of(file) == suffix]
            for suffix in (".tsv", ".ans", ".txt")
        )
        if not tsv and not txt:
            if missing_ok:
                return []
            raise InputError(
                f"There is no {stem}.tsv or {stem}.txt at {path}; give the folder or zip "
                "that holds it, or leave out --data to download MCTest."
            )
        if tsv and ans:
            file, questions = tsv[0], read_tsv(tsv[0], ans[0])
        else:
            marked = ((file, read_txt(file)) for file in txt)
            answered = next((pair for pair in marked if _has_answers(pair[1])), None)
            if answered is None:
                where = "MCTestAnswers.zip" if split == "test" else f"{stem}.ans"
                raise InputError(
                    f"The answers to {(tsv or txt)[0]} are missing; put {where} beside it."
                )
            file, questions = answered
        _check_whole(file, questions, _STORIES.get(variant, {}).get(split))
        return questions


def read_file(path: File, answers: bool = True) -> list[Question]:
    """Read one `.tsv` or `.txt` file. A `.tsv` takes its answers from any `.ans` nearby."""
    if suffix_of(path) == ".txt":
        questions = read_txt(path, answers)
        if name := _NAME.fullmatch(str(plain_name(path)).lower()):
            _check_whole(path, questions, _STORIES.get(name[1], {}).get(name[2]))
        return questions
    with ExitStack() as archives:
        stem = plain_name(path).stem.lower()
        nearby: Iterable[File] = ()
        if answers and isinstance(path, Path):
            nearby = _find(path, stem, archives)
        elif answers and isinstance(path, Unpacked):
            nearby = (key for key in path.beside if plain_name(key).stem.lower() == stem)
        return read_tsv(path, next((f for f in nearby if suffix_of(f) == ".ans"), None))


def _has_answers(questions: list[Question]) -> bool:
    return all(question.answer is not None for question in questions)


def _check_whole(file: File, questions: list[Question], stories: int | None) -> None:
    if not questions:
        raise InputError(f"{file} is empty; {_AGAIN}.")
    # A sample with both files cut alike is allowed; a .txt has no second file to tell by.
    if suffix_of(file) == ".txt" and stories and len(questions) != 4 * stories:
        raise InputError(f"{file} has {len(questions) // 4} of its {stories} stories; {_AGAIN}.")


def _find(path: Path, stem: str, archives: ExitStack) -> Iterator[File]:
    """Yield the files named `stem.*` at `path`. The test answers have their own folder or zip."""
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path, or leave out --data.")
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    if path.is_dir():
        places = [path, *sorted(path.glob("[Mm][Cc][Tt]est*")), *path.glob("mctest/MCTest*")]
    else:
        places = [path if path.suffix.lower() == ".zip" else path.parent]
    if stem.endswith(".test"):
        places += [*folder.glob("MCTestAnswers*"), *folder.parent.glob("MCTestAnswers*")]
    for place in places:
        files: list[File] = []
        if place.is_dir():
            files += sorted(place.iterdir())
        elif place.suffix.lower() == ".zip":
            try:
                archive = archives.enter_context(zipfile.ZipFile(place))
            except zipfile.BadZipFile:
                raise InputError(f"{place} is cut short or not a zip file; {_AGAIN}.") from None
            files += [zipfile.Path(archive, name) for name in sorted(archive.namelist())]
        yield from (file for file in files if plain_name(file).stem.lower() == stem)


def read_tsv(file: File, answers: File | None) -> list[Question]:
    lines = filled_lines(file)
    keys = [[None] * 4] * len(lines) if answers is None else _read_keys(answers)
    # In MCTest's own files a quote is plain text. A spreadsheet wraps the field and doubles it.
    resaved = any(_RESAVED.search(line) for _, line in lines)
    questions = []
    for (number, line), key in zip(lines, chain(keys, repeat([None] * 4)), strict=False):
        fields = [field.strip() for field in line.rstrip().split("\t")]
        if resaved:
            fields = [re.sub(r'^"(.*)"$', r"\1", f).replace('""', '"').strip() for f in fields]
        with at_line(file, number):
            if len(fields) != 23:
                raise InputError(_wrong_fields(line, len(fields)))
            passage = fields[2].replace("\\newline", "\n").replace("\\tab", "\t").strip()
            for k in range(4):
                text, *options = fields[3 + 5 * k : 8 + 5 * k]
                questions.append(_question(fields[0], k + 1, passage, text, options, key[k]))
    if len(keys) != len(lines):
        raise InputError(
            f"{file} has {len(lines)} stories but {answers} has answers for {len(keys)}; "
            "copy or download both again."
        )
    return questions


def _wrong_fields(line: str, count: int) -> str:
    """Say why a line does not have a story's 23 fields."""
    if count == 1 and is_story(line):
        return "MCTest's fields are separated by tabs, and these are not; save it with tabs."
    found = f"there are {count} tab-separated fields where MCTest has 23"
    if _TAG.search(line):
        return f"{found}, so it is cut short or has a tab too many or too few; {_AGAIN}."
    return (
        f"{found}, and no question, so it is a title or a note, or a story that is cut short or "
        f"has a line break; give each story one line and remove the rest, or {_AGAIN}."
    )


def _read_keys(file: File) -> Sequence[Sequence[int | None]]:
    keys: list[Sequence[int | None]] = []
    for number, line in filled_lines(file):
        keys.append([None] * 4)
        with at_line(file, number):
            letters = line.upper().split()
            if len(letters) != 4 or not set(letters) <= set("ABCD"):
                raise InputError(f"expected four letters A to D; {_AGAIN}.")
            keys[-1] = ["ABCD".index(letter) for letter in letters]
    return keys


def read_txt(file: File, answers: bool = True) -> list[Question]:
    stories: list[list[tuple[int, str]]] = []
    for number, line in read_lines(file):
        if re.fullmatch(r"\*{10,}", line.strip()):
            stories.append([(number, "")])
        elif stories:
            stories[-1].append((number, line))
        elif line.strip():
            raise InputError(
                f"{file}, line {number}: MCTest's .txt form begins with a row of asterisks; "
                "give your own questions as .jsonl."
            )
    questions: list[Question] = []
    for lines in stories:
        with at_line(file, lines[0][0]):
            questions += _story("\n".join(line for _, line in lines).strip(), answers)
    return questions


def _story(text: str, answers: bool) -> Iterator[Question]:
    head = re.match(r"Story:\s*(\S+).*\n(?:.*\S.*\n)*", text)
    parts = re.split(r"\n\s*[1-4]: (?=(?:one|multiple):)", text[head.end() :]) if head else []
    if head is None or len(parts) != 5:
        raise InputError(f"the story that starts here lacks its name or a question; {_AGAIN}.")
    for k, part in enumerate(parts[1:], 1):
        first, *rest = (line.strip() for line in part.splitlines() if line.strip())
        marks = [mark for line in rest if (mark := re.fullmatch(r"(\*?)([A-D])\)(.*)", line))]
        right = [j for j, mark in enumerate(marks) if mark[1] and answers]
        if len(rest) != 4 or [mark[2] for mark in marks] != list("ABCD") or len(right) > 1:
            raise InputError(
                f"question {k} of {head[1]} needs options A to D, one starred at most; {_AGAIN}."
            )
        options = [mark[3].strip() for mark in marks]
        yield _question(head[1], k, parts[0].strip(), first, options, right[0] if right else None)


def _question(
    story: str, number: int, passage: str, text: str, options: list[str], answer: int | None
) -> Question:
    tag, _, rest = text.partition(":")
    category = _CATEGORIES.get(tag.strip().lower())
    if category is None:
        raise InputError(f'question {number} does not begin "one:" or "multiple:"; {_AGAIN}.')
    return Question(
        id=f"{story}.{number}",
        question=rest.strip(),
        options=tuple(options),
        passage=passage,
        answer=answer,
        group=story,
        source=story,
        category=category,
    )
