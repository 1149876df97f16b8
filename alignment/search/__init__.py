"""The structured model, and its search for the best snippet and alignment."""

from alignment.search.packed import PackedQuestions
from alignment.search.scorer import SEARCHES, OptionScores, Scorer, scored

__all__ = ["SEARCHES", "OptionScores", "PackedQuestions", "Scorer", "scored"]
