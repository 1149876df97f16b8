"""QANTA and memory networks in torch. They are used through `qa_lab`."""

__all__: list[str] = []
