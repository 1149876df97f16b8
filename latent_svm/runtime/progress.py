"""Progress on standard error: bars on a terminal, and only while someone has asked for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    token = _display.set(display)
    try:
        with display:
            yield
    finally:
        _display.reset(token)


@contextmanager
def bar(doing: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step."""
    display = _display.get()
    if display is None:
        yield lambda: None
        return
    task = display.add_task(doing, total=total)
    try:
        yield lambda: display.advance(task)
    finally:
        display.remove_task(task)


def track(items: Iterable[T], total: int, doing: str) -> Iterator[T]:
    with bar(doing, total) as step:
        for item in items:
            yield item
            step()
