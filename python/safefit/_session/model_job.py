"""Sends a model's fit, predict or evaluate to a worker, and applies what comes back."""

from __future__ import annotations

import contextlib
import inspect
import pickle
from pathlib import Path
from typing import Any, Mapping, Sequence

from .. import _frontend
from .._adapters import Adapter, adapter_for, model_module, model_module_beside, objects
from .._mirror import values
from .._mirror.mirror import Mirror
from .._mirror.randomness import Randomness
from .._r.objects import converted
from .._runs import data_store, directory, exactness, model_files, snapshot
from ..errors import SafefitError
from . import callbacks, data, launch, messages, traces
from .exchange import Exchange
from .job import Job
from .stored_values import StoredValues
from .structure import Kept, Structure, prepare


def adapter_of(model: Any, *, or_layer: bool = False) -> Adapter:
    module = model_module_beside(model) if or_layer else model_module(model)
    if module is None:
        raise SafefitError(
            f"This is no Keras model, but a {type(model).__name__}.",
            [(">", "If it calls Keras for you, run it after `safe_mode()` or inside `with_safe_mode()`.")],
        )
    adapter = adapter_for(module)
    unsupported = adapter.unsupported_mode(model)
    if unsupported:
        raise SafefitError(
            f"{unsupported} cannot be sent to the worker. Nothing was run.", suggest_safe_run=True
        )
    return adapter


def name_arguments(
    adapter: Adapter, kind: str, args: Sequence[Any], kwargs: Mapping[str, Any], model: Any = None
) -> dict[str, Any]:
    names = list(inspect.signature(adapter.own_method(model, kind)).parameters)[1:]
    named = dict(zip(names, args))
    if len(args) > len(names) or named.keys() & kwargs.keys():
        raise SafefitError(f"`{kind}()` was given an argument twice, or too many without names.")
    return {name: converted(value, name) for name, value in {**named, **kwargs}.items()}


class ModelJob:
    """Not `attached` means that the session serves nothing while the job runs."""

    def __init__(self, job: Job, adapter: Adapter, model: Any, *, attached: bool = True) -> None:
        self.job, self.adapter, self.model, self._attached = job, adapter, model, attached
        self._structure: Structure | None = None
        self._stored: StoredValues | None = None
        self._history: Any = None

    def pack_and_start(
        self, arguments: dict[str, Any], *, skip_override: bool = False, max_steps: int | None = None
    ) -> None:
        job, adapter, r = self.job, self.adapter, _frontend.current().r
        with job.packing() as folder:
            travelling, staying = callbacks.arrange(adapter, arguments.pop("callbacks", None))
            described = {name: data.describe(value) for name, value in arguments.items()}
            if not self._attached:
                _refuse_what_needs_the_session(travelling, described)
            kept = job.supervisor.models.nearest(self.model)
            structure, reuse = prepare(adapter, self.model, kept)
            self._counted_draws = bool(kept and reuse and kept.counts_draws)
            self._structure, mirror = structure, structure.mirror.copy()
            custom = {k: v for k, v in adapter.custom_objects().items() if mirror.number_of(v) is not None}
            call = mirror.send(
                (travelling, adapter.read_globals(), custom), name="callbacks", with_changes=False
            )
            job.host_r(mirror.holds_r_code)
            how = launch.worker(adapter, needs_r=job.supervisor.hosts_r)
            job.warm(how)
            (folder / model_files.STRUCTURE).write_bytes(structure.data)
            (folder / model_files.CALL).write_bytes(call)
            details = {
                "description": structure.description,
                "keras": adapter.module,
                "random": Randomness(adapter, with_r=mirror.holds_r_code).state(),
                "csv": model_files.csv_sizes(travelling),
                "skip_override": skip_override,
                "inherited": how["start"]["inherited"],
                "max_steps": max_steps,
                "cwd": how["cwd"],
                "holds_r_code": mirror.holds_r_code,
                "r_packages": r and job.kind == "fit" and r.session_packages(),  # For resuming.
            }
            self._random_at_start = details["random"]
            self._save_state(folder, structure, mirror, details, kept)
            self._save_data(folder, {name: described[name] or v for name, v in arguments.items()})
            job.record["versions"].update(adapter.versions())
            job.record["digests"] = data_store.digests(folder)
        job.announce_device = arguments.get("verbose", 1) != 0 and job.kind == "fit" and not job.quiet
        sources = {name: data.Source(arguments[name], found) for name, found in described.items() if found}
        for name, found in described.items():
            if found and found.kind == "dataset" and found.streamed and self._attached:
                job.say_once(messages.streaming(name, found.options))
        self.start(how, mirror, travelling, staying, sources, reuse)

    def start(
        self,
        how: Mapping[str, Any],
        mirror: Mirror,
        travelling: list[Any],
        staying: list[Any],
        sources: dict[str, data.Source],
        reuse: dict[str, Any] | None = None,
    ) -> None:
        self.exchange = Exchange(self.job, self.adapter, self.model, mirror, staying, sources)
        self.job.serve, self.job.collect = self.exchange.serve, self.collect
        self._sources = sources
        own = (c for c in travelling if "History" in objects.keras_bases(type(c)))
        self._history = next(own, None)
        if self.job.kind == "fit":
            self.job.record["history"] = self.job.record["history"] or {}
        echo = ("stdout",) if self._attached else ()
        self.job.start(
            how,
            echo=echo,
            **self.job.supervisor.models.begin_job(self.adapter, self.model, reuse),
            attached=self._attached,
            served=list(sources) if self._attached else [],
        )

    def _save_state(
        self, folder: Path, structure: Structure, mirror: Mirror, details: Any, kept: Kept | None
    ) -> None:
        now, path = values.read(mirror), folder / model_files.STATE
        linked = kept and kept.stored.link_into(folder, structure.mirror, now)
        base = linked.numbers_in_file(mirror) if linked else {}
        changed = {number: value for number, value in now.items() if number not in base}
        snapshot.save(path, snapshot.Snapshot(changed, {**details, "base": base}), values.names(mirror))
        if self.job.kind != "fit":  # A fit's result has every value.
            self._stored = linked or StoredValues.of(path, mirror, now)

    def _save_data(self, folder: Path, arguments: dict[str, Any]) -> None:
        earlier = self.job.supervisor.recent_job_folders
        try:
            data_store.save(folder, model_files.DATA, arguments, earlier)
        except (TypeError, ValueError, pickle.PicklingError) as error:
            name = next((k for k, v in arguments.items() if not data_store.can_save(v)), "An argument")
            raise SafefitError(
                f"`{name}` cannot be sent to the worker. Nothing was run.",
                [("x", f"{error}.")],
                suggest_safe_run=True,
            ) from None

    def undo(self) -> None:
        """Leave the session as it was before the job."""
        self.exchange.undo(self.job.folder / directory.JOB / model_files.STATE)
        self.exchange.randomness.apply(self._random_at_start)

    def collect(self, *, accept_interrupted: bool = False) -> Any:
        """Update the model from the finished job, and return what Keras would have."""
        job = self.job
        try:
            details = self._take_state()
            if job.record["status"] == "recovered" and self.exchange.repeats_matter:
                job.doubt("a callback or generator changed the model during an epoch that was repeated")
            # After a callback has edited the model, the worker's trace is out of date.
            is_traced = job.record["status"] == "ok" and not self.exchange.has_edited
            if is_traced and self._structure and self._stored and self._attached:
                self._keep(self._structure, self._stored)
            if details and self._structure and job.kind != "adapt" and not job.quiet:
                job.doubt(traces.note(self.adapter, self.model, self._structure.description, job.record))
            if details and any(source.may_have_more for source in self._sources.values()):
                job.say_once(messages.READ_AHEAD, unless=exactness.READ_AHEAD)
        except BaseException:
            job.close()
            raise
        value = self._as_history(details) if job.kind == "fit" and details else None
        if accept_interrupted and job.record["status"] == "interrupted":
            job.close()
        else:
            job.conclude()
        return value if job.kind == "fit" else pickle.loads(details["value"])

    def _take_state(self) -> dict[str, Any]:
        """From the result, or else from the last checkpoint."""
        job = self.job
        path = job.folder / directory.RESULT
        if not (job.record.get("has_result") and (job.unsaved_result or path.exists())):
            job.record["has_result"], path = False, job.folder / directory.CHECKPOINT
        if not (job.record["has_result"] or path.exists()):
            job.record["checkpoint_epoch"] = None
            self.exchange.undo(job.folder / directory.JOB / model_files.STATE)
            return {}
        with directory.explain_damage(path):
            state = snapshot.load(job.result_file() if job.record["has_result"] else path)
        self.exchange.take(state, with_globals=self._attached)
        mirror = self.exchange.mirror
        if self._stored and state.details.get("only_changes"):
            self._stored = self._stored.without(mirror.variables[number] for number in state.values)
        elif self._attached:
            self._stored = StoredValues.of(
                path, mirror, values.read(mirror, () if job.unsaved_result else state.values)
            )
        if job.kind == "fit":
            job.record["history"] = state.details["plain_history"]
        return state.details

    def _as_history(self, details: Mapping[str, Any]) -> Any:
        history = self._history
        if history is None:
            history = self.adapter.callbacks.History()
            history.history, history.epoch = pickle.loads(details["history"]), details["epochs"]
        history.set_params(details["params"])
        history.set_model(self.model)
        vars(self.model).update(history=history, stop_training=details["stopped"])
        return history

    def _keep(self, structure: Structure, stored: StoredValues) -> None:
        mirror, size = self.exchange.mirror, len(structure.mirror.nodes)
        with contextlib.suppress(SafefitError):
            if min(mirror.changed_by_peer, default=size) < size or not structure.has_roots_of(self.model):
                structure = Structure(self.adapter, self.model)
            counts_draws = bool(self.job.record.get("draws") or self._counted_draws)
            self.job.supervisor.models.add(
                Kept(str(self.job.folder), structure, mirror, stored, counts_draws)
            )
            self._structure = structure


def _refuse_what_needs_the_session(travelling: list[Any], described: Mapping[str, Any]) -> None:
    names = [
        f"the callback {item.name}"
        for item in travelling
        if isinstance(item, model_files.SessionCallback) and not item.is_viewer
    ]
    names += [f"the {d.kind} `{name}`" for name, d in described.items() if d and d.graph is None]
    if names:
        raise SafefitError(
            f"A run in the background cannot use {' or '.join(names)}.",
            [
                (
                    "x",
                    "That code runs in your session, which will be busy with other things.",
                ),
                (">", "Use `safe_fit()`, or Keras' own callbacks and data that needs no code of yours."),
            ],
        )


def run(
    kind: str,
    model: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    options: tuple[dict[str, Any], dict[str, Any]],
    *,
    skip_override: bool = False,
) -> Any:
    adapter = adapter_of(model, or_layer=kind == "adapt")
    arguments = name_arguments(adapter, kind, args, kwargs, model)
    call = ModelJob(Job(kind, *options), adapter, model)
    call.pack_and_start(arguments, skip_override=skip_override)
    call.job.wait()
    return call.collect()
