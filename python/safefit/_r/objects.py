"""R's vectors, matrices, arrays, lists and data frames from rpy2, as Keras takes them."""

from __future__ import annotations

from typing import Any

from ..errors import SafefitError

_NA_INTEGER = -(2**31)


def converted(value: Any) -> Any:
    if type(value) in (list, tuple) and len(value) < 100:
        return type(value)(map(converted, value))
    if type(value) is dict:
        return {name: converted(item) for name, item in value.items()}
    return _from_r(value) if type(value).__module__.startswith("rpy2.") else value


def _from_r(value: Any) -> Any:
    import numpy as np
    from rpy2 import rinterface

    kind, classes = value.typeof.name, tuple(value.rclass)
    if kind == "NILSXP":
        return None
    if kind == "VECSXP":
        items = [_from_r(item) for item in rinterface.ListSexpVector(value)]
        if "data.frame" in classes:
            return np.column_stack(items)
        return dict(zip(value.do_slot("names"), items)) if "names" in value.list_attrs() else items
    if kind == "STRSXP":
        flat = np.array(list(rinterface.StrSexpVector(value)), dtype=object)
    elif kind in ("REALSXP", "INTSXP", "LGLSXP"):
        flat = np.array(value.memoryview()).ravel(order="F")
    else:
        raise SafefitError(f"An R {classes[0]} cannot be used as data.")
    if flat.dtype.kind == "i":
        is_missing = flat == _NA_INTEGER
        flat = flat - ("factor" in classes)
        flat = np.where(is_missing, np.nan, flat) if is_missing.any() else flat
    return flat.reshape(tuple(value.do_slot("dim")), order="F") if "dim" in value.list_attrs() else flat
