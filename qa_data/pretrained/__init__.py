"""Pretrained models: word and sentence vectors, entailment, a reranker and readers."""

from qa_data.pretrained.pins import find_model
from qa_data.pretrained.prompts import Prompt
from qa_data.pretrained.readers import DEFAULT_READER, Reader
from qa_data.pretrained.sentence_models import (
    DEFAULT_CROSS_ENCODER,
    DEFAULT_RERANKER,
    CrossEncoder,
    Reranker,
    SentenceVectors,
)
from qa_data.pretrained.vectors import DEFAULT_VECTORS, WordVectors

__all__ = [
    "DEFAULT_CROSS_ENCODER",
    "DEFAULT_READER",
    "DEFAULT_RERANKER",
    "DEFAULT_VECTORS",
    "CrossEncoder",
    "Prompt",
    "Reader",
    "Reranker",
    "SentenceVectors",
    "WordVectors",
    "find_model",
]
