"""Puts the fast loop into whichever Keras the worker imports, and reports which loop each call takes."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

from .._backends import BACKENDS
from .._installation.versions import minor
from .._keras import Adapter, Keras3, fast_keras2, fast_keras3, loaded_adapters
from .._keras.fast_loop import FastLoop
from .._standalone.switches import after_import


class Loops:
    def __init__(self, *, is_on: bool) -> None:
        self.is_on = is_on
        self._by_keras: dict[str, FastLoop | str] = {}  # The loop, or why there is none.
        self._report: Callable[[str | None], None] = lambda obstacle: None
        for name in ("keras", "tf_keras"):
            after_import(name, self._install)

    def _install(self, _: Any = None) -> None:
        from .._sync.callbacks import defines  # It needs NumPy, and a function may not.

        for adapter in (one for one in loaded_adapters() if one.module not in self._by_keras):
            source = fast_keras3 if isinstance(adapter, Keras3) else fast_keras2
            version, backend = sys.modules[adapter.package].__version__, adapter.config.backend()
            if not (backend in BACKENDS and adapter.backend.reads_tf_data):
                self._by_keras[adapter.module] = f"the backend is {backend}"
            elif minor(version) not in source.CHECKED:
                self._by_keras[adapter.module] = f"the loop of Keras {version} has not been checked"
            else:
                loop = self._by_keras[adapter.module] = FastLoop(
                    functools.partial(defines, adapter), is_on=self.is_on
                )
                loop.report = lambda obstacle: self._report(obstacle)
                source.install(adapter, loop)

    def report_to(self, report: Callable[[str | None], None]) -> None:
        self._report = report

    def begin(self, adapter: Adapter, pause_at: int | None) -> None:
        """Before a call of a model's method."""
        self._install()
        loop = self._by_keras[adapter.module]
        if isinstance(loop, str):
            self._report(loop)
        else:
            loop.pause_at = pause_at
