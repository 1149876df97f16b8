"""Readers of data files, and saved estimators."""

import lazy_loader

# Each name is imported on first use, from where `__init__.pyi` says, since numba and
# scikit-learn take seconds to load.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["read_conll", "read_conllu", "read_fasta", "read_svmlight", "read_tagged"]
