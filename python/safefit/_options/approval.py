"""Asks before a `safefit.yml` is allowed to run code, since the file may have come from someone else."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, Mapping

from .. import _frontend
from .._standalone import dependencies
from ..errors import SafefitError

_NUMBERS_OR_FLAG = re.compile(r"(?i)true|false|-?\d+(,\d+)*|")


def require(file: str, subject: str, wish: str, value: Any, *, may_ask: bool = True) -> None:
    """Return if the user has allowed `value` in that file, now or before. `wish` says what it would do."""
    digest = hashlib.sha256(json.dumps([file, value], sort_keys=True).encode()).hexdigest()
    note, frontend = Path(dependencies.cache_folder(), "approved", digest), _frontend.current()
    if note.exists():
        return
    if may_ask:
        frontend.say(f"safefit: {file} asks for {wish}.")
    if not (may_ask and frontend.confirm("Allow it, now and from now on?")):
        step = "To allow it, pass that yourself, or answer yes once in an interactive session."
        raise SafefitError(
            f"The {subject} that {file} asks for is not approved. Nothing was run.", [(">", step)]
        )
    try:
        note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        note.write_text(f"{file} asks for {wish}.", "utf-8", "replace")
    except OSError as error:
        raise SafefitError(
            f"Cannot note your answer in {note.parent}.", [("x", f"{error.strerror}.")]
        ) from None


def able_to_run_code(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A worker runs the compiler in `cuda_dir`, and any variable can name a program, a library or a module.

    A variable can name none if its value is a number or a flag, and no file here has that name.
    """
    variables = {
        name: value
        for name, value in settings.get("env", {}).items()
        if not _NUMBERS_OR_FLAG.fullmatch(value) or os.path.lexists(value)
    }
    found = {"env": variables, "cuda_dir": settings.get("cuda_dir")}
    return {name: value for name, value in found.items() if value}
