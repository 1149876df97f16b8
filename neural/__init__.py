"""QANTA and memory networks in torch. They are used through `qa_lab`.

Training on packed arrays needs only torch and numpy, so that it can be checked on a bare GPU host.
Anything else is imported inside the function that uses it. For `Qanta` and `MemNN` on a processor
that is numba, unless their `compiled` is turned off.
"""

__all__: list[str] = []
