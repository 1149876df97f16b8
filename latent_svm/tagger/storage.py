"""A fitted tagger as the entries and arrays of a model's folder."""

from dataclasses import asdict
from typing import Any

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.io.estimators import pack_estimator, unpack_estimator
from latent_svm.io.model_folders import SavedModel, State, are_names, need
from latent_svm.models.chain.model import Chain
from latent_svm.segmenter import pack_segmenter, unpack_segmenter
from latent_svm.tagger.deferred import Deferred
from latent_svm.tagger.encoding import KnownValues, TrainedChain
from latent_svm.tagger.entities import STANDARD_CURVE
from latent_svm.tagger.vectors import EncoderRecord, ScaledVectors
from latent_svm.tuning import TunedFit, stored_parameters


def pack_tagger(tagger: Any) -> State:
    """Give a fitted tagger as entries for `model.json`, and arrays."""
    entries, arrays = pack_segmenter(tagger.segmenter_)
    chains, arrays = [], dict(arrays)
    for k, chain in enumerate(tagger.chains_):
        entry, packed = pack_estimator(chain.svm, f"tagger{k}.")
        curve = chain.curve.get().tolist()
        chains.append({"columns": chain.columns, "curve": curve, "estimator": entry})
        arrays |= packed
    # The device belongs to the machine, and the encoder's record says where it was found.
    parameters = stored_parameters(tagger) | {"encoder": None, "layer": None, "device": "auto"}
    if vectors := tagger.chains_[0].vectors:
        parameters |= {"encoder": vectors.record.name, "layer": vectors.record.layer}
        entries |= {"encoder": asdict(vectors.record)}
        arrays |= {"encoder.centre": vectors.centre, "encoder.scale": vectors.scale}
    entries |= {"parameters": parameters, "scheme": tagger.scheme_}
    return entries | {"known": asdict(tagger.known_), "taggers": chains}, arrays


def restore_fit(tagger: Any, saved: SavedModel) -> None:
    """Give an unfitted tagger what `pack_tagger` stored. Its encoder is not opened yet."""
    vectors = None
    if "encoder" in saved.entries:
        record = EncoderRecord(**saved.entries["encoder"])
        vectors = ScaledVectors(
            record, saved.arrays["encoder.centre"], saved.arrays["encoder.scale"]
        )
    tagger.chains_ = [_chain(saved, k, vectors) for k in range(len(saved.entries["taggers"]))]
    tagger.known_, tagger.scheme_ = KnownValues(**saved.entries["known"]), saved.entries["scheme"]
    tagger.fit_ = TunedFit.restored(tagger.chains_[0].svm, saved.entries)
    tagger.deferred_segmenter_ = Deferred(unpack_segmenter(saved))


def _chain(saved: SavedModel, k: int, vectors: ScaledVectors | None = None) -> TrainedChain:
    entry = saved.entries["taggers"][k]
    svm = unpack_estimator(LatentSSVM, entry["estimator"], saved.arrays, saved.path, f"tagger{k}.")
    curve = np.array(entry.get("curve", STANDARD_CURVE), float)
    return TrainedChain(svm, entry["columns"], Deferred(curve), vectors)


def check_tagger(saved: SavedModel) -> None:
    """Raise ValueError if a tagger's entries do not fit each other and its arrays."""
    if saved.task != "tagging":
        return
    chains, known = saved.entries["taggers"], saved.entries["known"]
    values = [known["tags"], *known["others"]]
    need(all(map(are_names, values)), "the values of its columns are not lists of text")
    stored = {f"tagger{k}" for k in range(len(chains))} | ({"encoder"} & saved.entries.keys())
    need(stored == saved.prefixes - {"segmenter"}, "its taggers do not match its arrays")
    columns = [chain["columns"] for chain in chains]
    fits = columns in ([0], [len(known["others"]), 0]) and set(map(type, columns)) == {int}
    need(fits, "its taggers do not match its columns")
    chain = _chain(saved, len(chains) - 1).svm.model_
    need(type(chain) is Chain and chain.vocabulary_ is not None, "its estimator is no tagger")
    named = chain.scheme_ is None or saved.entries["scheme"]
    need(named, "its tags have a scheme, and it names none")
