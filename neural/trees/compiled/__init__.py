"""QANTA's nodes on a processor, through numba. torch would spend most of its time moving memory."""

from neural.trees.compiled.nodes import CompiledNodes

__all__ = ["CompiledNodes"]
