"""A snapshot of every public name, signature, flag and setting, so that none changes by accident.

`python -m tests.test_public_api` writes it anew. A line that changes or goes needs an entry in
CHANGELOG.md.
"""

import dataclasses
import importlib
import inspect
from pathlib import Path

import typer.main

from latent_svm import PartsModel
from latent_svm.models.bags import WitnessModel
from lsvm.cli import app
from qa_lab.question_task import question_defaults
from qa_lab.reports import Choice, Evidence, Explanation

SNAPSHOT = Path(__file__).with_name("public_api.txt")
TOOLKIT = ("latent_svm.io", "latent_svm.metrics", "latent_svm.text", "curricula.huggingface")
TOOLKIT += ("latent_svm.decoders", "latent_svm.nn")
PACKAGES = ("latent_svm", "curricula", "qa_data", "retrieval", "alignment", "neural", "qa_lab")
WITNESS_HOOKS = {*dir(WitnessModel), "letters_at"} - {*dir(PartsModel), "decision_function"}
MODEL_METHODS = {"__init__", "read_questions", "predict", "evaluate", "explain", "save"}


def parameters(name, function):
    """A line each, so that a new optional parameter only adds one."""
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.name != "self":
            how = f"at {place}" if p.kind is p.POSITIONAL_OR_KEYWORD else p.kind.description
            yield f"{name}({p.name}{'' if p.default is p.empty else f'={p.default!r}'}) {how}"


def members(name, thing):
    yield name
    if not inspect.isclass(thing):
        yield from parameters(name, thing) if callable(thing) else ()
        return
    for method, function in inspect.getmembers(thing, inspect.isroutine):
        ours = (getattr(function, "__module__", None) or "").partition(".")[0] in PACKAGES
        ours &= not (issubclass(thing, WitnessModel) and method in WITNESS_HOOKS)
        ours &= name != "qa_lab.Model" or method in MODEL_METHODS  # the rest are for the command
        if ours and (method == "__init__" or not method.startswith("_")):
            yield from (f"{name}.{method}", *parameters(f"{name}.{method}", function))


def surface():
    for package in map(importlib.import_module, PACKAGES + TOOLKIT):
        for name in package.__all__:
            yield from members(f"{package.__name__}.{name}", getattr(package, name))
    for record in (Choice, Evidence, Explanation):
        yield from (f"{record.__name__}.{field.name}" for field in dataclasses.fields(record))
    yield from (f"setting {name}={value!r}" for name, value in question_defaults().items())
    for name, command in typer.main.get_command(app).commands.items():
        yield f"lsvm {name}"
        for p in command.params:
            flag = p.opts[0] if p.param_type_name == "option" else p.metavar
            yield f"lsvm {name} {flag} (required)" if p.required else f"lsvm {name} {flag}"


def test_the_public_surface_is_the_snapshot():
    now, then = set(surface()), set(SNAPSHOT.read_text("utf-8").splitlines())
    assert not then - now, "changed or gone; give the upgrade step in CHANGELOG.md"
    assert not now - then, "new; keep it private, or add it to the snapshot"


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(set(surface()))), "utf-8")
