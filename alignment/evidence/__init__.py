"""The text that a question is answered from: its passage, or what an index finds for it."""

from alignment.evidence.attribution import Piece, evidence_of, passage_evidence
from alignment.evidence.gathering import Document, Item, OptionEvidence, Source, gather, item_of
from alignment.evidence.index_source import IndexSource
from alignment.evidence.reading import prompt_of
from alignment.evidence.snippet_source import SnippetSource
from alignment.evidence.topic import on_topic
from alignment.evidence.verdicts import Judgement, judged, verdict_of_combined

__all__ = [
    "Document",
    "IndexSource",
    "Item",
    "Judgement",
    "OptionEvidence",
    "Piece",
    "SnippetSource",
    "Source",
    "evidence_of",
    "gather",
    "item_of",
    "judged",
    "on_topic",
    "passage_evidence",
    "prompt_of",
    "verdict_of_combined",
]
