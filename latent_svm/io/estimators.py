"""Which parts of an estimator are stored, and how one is put together again."""

import copy
from collections.abc import Mapping
from dataclasses import asdict
from inspect import signature
from pathlib import Path
from typing import Any

from latent_svm.io.consistency import check_dual_state, check_estimator
from latent_svm.io.folders import damaged, decode, encode, read, write
from latent_svm.io.writing import DAMAGE
from latent_svm.kernels.arrays import Array
from latent_svm.models import BUILT_IN
from latent_svm.models.plain import alike
from latent_svm.solver.cccp import Round
from latent_svm.solver.starts import Start
from latent_svm.solver.warm_start import WarmStart

_BY_NAME = {kind.__name__: kind for kind in BUILT_IN}
# A model that was stored before it had these parameters has no intercept, and -100 is a class.
_IF_UNNAMED = {"fit_intercept": False, "missing": None}


def save_estimator(svm: Any, folder: Path, warm: WarmStart | None) -> None:
    write(folder, _sections(svm) | ({} if warm is None else {"dual state": warm.stored()}))


def pack_estimator(svm: Any, prefix: str = "") -> tuple[Any, dict[str, Array]]:
    """Give an estimator with a built-in model as JSON, and arrays whose names have this prefix."""
    arrays: dict[str, Array] = {}
    entry = encode(_sections(svm), arrays)
    return entry, {prefix + name: array for name, array in arrays.items()}


def unpack_estimator(
    estimator: type, entry: Any, arrays: Mapping[str, Array], folder: Path, prefix: str = ""
) -> Any:
    """Undo `pack_estimator`. `folder` is named if something is wrong."""
    try:
        stored = decode(entry, {name.removeprefix(prefix): a for name, a in arrays.items()})
    except DAMAGE as error:
        raise damaged(folder, f"model.json does not fit its arrays ({error})") from None
    return _assembled(estimator, stored, folder, None)


def _sections(svm: Any) -> dict[str, dict[str, Any]]:
    """Collect the parameters, the fitted attributes and the model's state."""
    parameters = svm.get_params(deep=False)
    del parameters["model"], parameters["callback"]
    if not _storable(parameters["random_state"]):
        parameters["random_state"] = None
    fitted = {name: value for name, value in vars(svm).items() if name.endswith("_")}
    model = fitted.pop("model_")
    fitted["history_"] = [asdict(entry) for entry in svm.history_]
    if "starts_" in fitted:
        fitted["starts_"] = [asdict(start) for start in svm.starts_]
    # What a user's model was given, such as a function, comes back with the model given to `load`.
    given = getattr(svm.model, "__dict__", {})
    state = {
        name: value
        for name, value in getattr(model, "__dict__", {}).items()
        if _storable(value) or not alike(value, given.get(name)) or type(model) in BUILT_IN
    }
    kind = {"name": type(model).__name__, "built_in": type(model) in BUILT_IN}
    return {"parameters": parameters, "fitted": fitted, "kind": kind, "model": state}


def _storable(value: Any) -> bool:
    try:
        encode(value, {})
    except TypeError:
        return False
    return True


def load_estimator(estimator: type, folder: Path, model: Any) -> Any:
    """Rebuild a stored instance of the class `estimator`. `model` is None or the user's own."""
    return _assembled(estimator, read(folder), folder, model)


class _OtherModel(ValueError):
    """The folder is sound, but the caller did not pass the model that it needs."""


def _assembled(estimator: type, stored: Mapping[str, Any], folder: Path, model: Any) -> Any:
    try:
        name, state = stored["kind"]["name"], stored["model"]
        if stored["kind"]["built_in"]:
            known = signature(_BY_NAME[name]).parameters
            state = {key: value for key, value in _IF_UNNAMED.items() if key in known} | state
        if model is None and stored["kind"]["built_in"]:
            model = _BY_NAME[name](**{k: v for k, v in state.items() if not k.endswith("_")})
        if type(model).__name__ != name:
            raise _OtherModel(f"{folder} was trained with a {name}; pass one as model.")
        svm = estimator(model, **stored["parameters"])
        vars(svm).update(stored["fitted"])
        if hasattr(svm, "duality_gap_") and svm.tol != "auto":
            vars(svm).setdefault("tol_", svm.tol)  # releases up to 0.2.0 stored only the parameter
        svm.history_ = [Round(**entry) for entry in svm.history_]
        if hasattr(svm, "starts_"):
            svm.starts_ = [Start(**start) for start in svm.starts_]
        svm.model_ = copy.deepcopy(model)
        for attribute, value in state.items():
            object.__setattr__(svm.model_, attribute, value)  # frozen dataclasses too
        check_estimator(svm)
        if "dual state" in stored:
            vars(svm)["_warm"] = warm = WarmStart.restored(**stored["dual state"])
            check_dual_state(warm)
    except _OtherModel as error:
        raise ValueError(str(error)) from None
    except KeyError as error:
        raise damaged(folder, f"model.json lacks {error}") from None
    except DAMAGE as error:
        raise damaged(folder, f"in model.json, {str(error).rstrip('.')}") from None
    return svm
