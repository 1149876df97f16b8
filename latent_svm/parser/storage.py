"""A fitted parser as the entries and arrays of a model's folder."""

from dataclasses import fields
from typing import Any

from latent_svm.estimator import LatentSSVM
from latent_svm.io.estimators import pack_estimator, unpack_estimator
from latent_svm.io.model_folders import SavedModel, State, need
from latent_svm.models.tree import Tree
from latent_svm.parser.front_end import FrontEnd, check_front_end
from latent_svm.parser.projections import Projections
from latent_svm.parser.trees import Labeller
from latent_svm.text import ArcFeatures
from latent_svm.tuning import TunedFit, stored_parameters


def pack_parser(parser: Any) -> State:
    """Give a fitted parser as entries for `model.json`, and arrays."""
    labeller, estimators, arrays = parser.labeller_, {}, {"counts": parser.features_.counts_}
    for name, svm in (("heads", parser.fit_.svm), ("relations", labeller.svm)):
        if svm is not None:
            estimators[name], packed = pack_estimator(svm, f"{name}.")
            arrays |= packed
    parameters = stored_parameters(parser) | {"encoder": None, "layer": None, "device": "auto"}
    if encoder := parser.front_end_ and parser.front_end_.encoder:
        parameters |= {"encoder": encoder.record.name, "layer": encoder.record.layer}
    entries = {
        "parameters": parameters | {"candidates": int(parser.features_.candidates)},
        "tags": sorted(parser.tags_),
        "estimators": estimators,
        "relations": {"root": labeller.root, "commonest": labeller.commonest},
    }
    if parser.front_end_ is not None:
        entry, its_arrays = parser.front_end_.packed()
        entries |= entry
        arrays |= its_arrays
    if parser.projections_ is not None:
        arrays |= {f"projections.{name}": a for name, a in vars(parser.projections_).items()}
    return entries, arrays


def restore_fit(parser: Any, saved: SavedModel) -> None:
    """Give an unfitted parser what `pack_parser` stored. Its encoder is not opened yet."""
    parser.hash_size = parser.hash_size or None  # the command's settings spell None as 0
    svms = {name: _svm(saved, name) for name in saved.entries["estimators"]}
    parser.features_ = features = ArcFeatures(parser.candidates, parser.hash_size)
    features.counts_, features.hash_size_ = saved.arrays["counts"], len(svms["heads"].coef_)
    parser.projections_ = None
    if "projections" in saved.prefixes:
        parts = (saved.arrays[f"projections.{part.name}"] for part in fields(Projections))
        parser.projections_ = Projections(*parts)
        features.hash_size_ -= parser.projections_.width
    parser.fit_ = TunedFit.restored(svms["heads"], saved.entries)
    parser.labeller_ = Labeller(svms.get("relations"), **saved.entries["relations"])
    parser.tags_ = frozenset(saved.entries["tags"])
    parser.front_end_ = FrontEnd.unpacked(saved) if "front_end" in saved.entries else None


def _svm(saved: SavedModel, name: str) -> Any:
    entry = saved.entries["estimators"][name]
    return unpack_estimator(LatentSSVM, entry, saved.arrays, saved.path, f"{name}.")


def check_parser(saved: SavedModel) -> None:
    """Raise ValueError if a parser's entries do not fit each other and its arrays."""
    if saved.task != "parsing":
        return
    entries = saved.entries
    parts = saved.prefixes - {"tagger", "projections"}
    need(set(entries["estimators"]) == parts, "its estimators do not match its arrays")
    check_front_end(saved)
    need(type(_svm(saved, "heads").model_) is Tree, "its estimator of heads is no Tree")
    names = [*entries["relations"].values(), *entries["tags"]]
    need(all(isinstance(name, str) for name in names), "its relations or tags are not text")
    candidates = (entries.get("parameters") or entries["settings"])["candidates"]
    need(type(candidates) is int and candidates > 0, "its number of candidates is not a count")
