"""The `lsvm` command: its parts, and how failures and warnings reach the user."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from latent_svm.kernels import plain_interrupts
from lsvm.commands import answering, checking, compiling, resources, studies, training
from lsvm.outputs import say
from qa_data import InputError

app = typer.Typer(
    help="Latent structural SVMs: train taggers, parsers, classifiers and rankers, answer "
    "questions with their evidence, and test whether a curriculum helps.",
    epilog="`lsvm COMMAND --help` gives a command's options and an example. `lsvm settings TASK` "
    "lists the keys for --set. Add --debug to any command for a traceback.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Each command's function, and the arguments of its example.
_COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "demo": (training.demo, "tagging"),
    "train": (training.train, "tagging --data train.conll --dev dev.conll --out tagger"),
    "settings": (training.list_settings, "tagging"),
    "eval": (answering.evaluate, "tagger --data test.conll"),
    "predict": (answering.predict, "tagger news.txt --text"),
    "ask": (
        answering.ask,
        'default --passage a.txt --question "Who ran?" --option Ada --option Tom',
    ),
    "study": (studies.study, "tagging --data train.conll --curricula none,spl-mixed --out study"),
    "report": (studies.report, "study"),
    "check": (checking.check, "train.conll"),
    "index": (resources.make_index, "textbooks --out index"),
    "search": (resources.search, 'index "why ice floats"'),
    "fetch": (resources.fetch, "mctest"),
    "compile": (compiling.compile_kernels, "--json"),
    "doctor": (resources.doctor, "--json"),
}


class _GroupedCommand(TyperCommand):
    """Its help shows the options under their headings. Typer needs rich for that, which is slow."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [
            "[OPTIONS]",
            *(p.metavar or "" for p in self.params if isinstance(p, TyperArgument)),
        ]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperArgument):  # Typer's own record names its Python type
                sections["Arguments"].append((parameter.metavar or "", parameter.help or ""))
            elif record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


for _name, (_command, _example) in _COMMANDS.items():
    app.command(
        _name,
        cls=_GroupedCommand,
        short_help=_command.__doc__,  # which is then wrapped, and not cut short
        epilog=f"\b\nExample:\n  lsvm {_name} {_example}",  # \b keeps the line whole
    )(_command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # slow to load

        print(f"lsvm {version('latent-svm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Declare the options that come before any command."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status 2 is bad input or usage, 130 is Ctrl-C, and 1 any other failure."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    debug = "--debug" in words
    if arguments is None:  # the process is ours
        # Loading torch, spaCy and WordNet makes millions of objects, and none of them is garbage.
        gc.set_threshold(200_000, 50, 50)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a user's letters
    log, handler = logging.getLogger("qa_lab"), _ToStandardError()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings(), plain_interrupts():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            words = [word for word in words if word != "--debug"] or ["--help"]
            return int(app(words, prog_name="lsvm", standalone_mode=False) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if debug:
            raise
        status, message = _explain(error)
        say(message)
        return status
    finally:
        log.removeHandler(handler)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return 2, str(error)
    if isinstance(error, typer.TyperException):
        return 2, f"{error.format_message().rstrip('.')}; see lsvm --help."
    if isinstance(error, FloatingPointError | ConnectionError):
        return 1, str(error)
    if isinstance(error, OSError):
        place = f" at {error.filename}" if error.filename else ""
        return (
            1,
            f"{error.strerror or error}{place}; check the path, its rights and the free space.",
        )
    return 1, f"Failed with {type(error).__name__}: {error}; run again with --debug for details."
