import re
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

from qa_lab.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "qa_lab/sample", tmp_path / "qa_lab/sample")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    exec(compile(code, str(page), "exec"), {"__name__": "example"})
    assert capsys.readouterr().out


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(
            r"\]\(([\w/.-]+\.md)(?:#([\w-]+))?\)", page.read_text("utf-8")
        ):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / name).read_text("utf-8"))
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert not anchor or anchor in slugs, f"{page.name}: {name}#{anchor}"


def test_every_setting_is_documented():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    assert not [field.name for field in fields(Settings) if f"`{field.name}`" not in page]
