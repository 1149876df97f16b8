"""The models that `--model` names."""

from qa_data.errors import InputError
from qa_lab.answerers.aligner import Aligner
from qa_lab.answerers.base import Answerer
from qa_lab.answerers.windows import SlidingWindow, SlidingWindowWithDistance
from qa_lab.settings import Settings

ANSWERERS: dict[str, type[Answerer]] = {
    "alignment": Aligner,
    "sliding-window": SlidingWindow,
    "sliding-window-distance": SlidingWindowWithDistance,
}


def answerer_for(settings: Settings) -> Answerer:
    if settings.model not in ANSWERERS:
        raise InputError(f"The model {settings.model!r} is unknown; use {', '.join(ANSWERERS)}.")
    return ANSWERERS[settings.model](settings)
