"""A Lucene index of a corpus's sections and sentences, and BM25 search over it."""

from retrieval.building import build_index
from retrieval.index import Hit, Index

__all__ = ["Hit", "Index", "build_index"]
