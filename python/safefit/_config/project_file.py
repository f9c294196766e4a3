"""`safefit.yml`: a project's defaults for settings and control."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import SafefitError
from . import options, parsers
from .options import Control, Settings

FILE_NAME = "safefit.yml"
MAX_BYTES = 64 * 1024
_SECTIONS = ("settings", "control")
_NOT_GIVEN = ("", "~", "null", "none")


def resolve(settings: Any, control: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The project's defaults, overridden by what was passed."""
    for value, kind in ((settings, Settings), (control, Control)):
        if value is not None and not isinstance(value, kind):
            name = kind.__name__
            raise SafefitError(f"`{name.lower()}` must be a safefit.{name}, not {value!r:.80}.")
    path = find(Path.cwd())
    file_settings, file_control = read(path) if path else (None, None)
    return (
        options.merged(options.given(file_settings), options.given(settings)),
        options.merged(options.given(file_control), options.given(control)),
    )


def find(start: Path) -> Path | None:
    """Look in `start`, then up to the root of its project, since knitr works in subfolders."""
    folders = [start, *start.parents]
    roots = (i for i, f in enumerate(folders) if (f / ".git").exists() or any(f.glob("*.Rproj")))
    candidates = (folder / FILE_NAME for folder in folders[: next(roots, 0) + 1])
    return next((path for path in candidates if path.is_file()), None)


def read(path: Path) -> tuple[Settings, Control]:
    import yaml

    try:
        if path.stat().st_size > MAX_BYTES:
            raise SafefitError(f"It is larger than the limit of {MAX_BYTES // 1024} KB.")
        # The base loader leaves every value as text, so that YAML makes no guesses of its own.
        values = _options(yaml.compose(path.read_bytes(), Loader=yaml.BaseLoader))
        for name in ("cuda_dir", "run_dir"):
            if isinstance(values.get(name), str) and not values[name].startswith("~"):
                values[name] = str(path.parent / values[name])
        return options.split(values)
    except SafefitError as error:
        problem = [("x", error._headline), *error._bullets]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = [
            ("x", f"Line {line} is not valid YAML: {error.problem}."),
            (">", "Write `name: value`, indent with spaces, and use / in paths."),
        ]
    except yaml.YAMLError:
        problem = [("x", "It is not UTF-8 text."), (">", "Save it with the encoding UTF-8.")]
    except RecursionError:
        problem = [("x", "It is nested too deeply.")]
    except OSError as error:
        problem = [("x", f"{error.strerror}.")]
    raise SafefitError(f"Cannot use {path}.", problem)


def _options(document: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    valid = [*_SECTIONS, *options.names(Settings), *options.names(Control)]
    for name, node in _entries(document).items():
        if name not in valid:
            raise parsers.unknown_name("option", name, valid)
        for key, item in (_entries(node) if name in _SECTIONS else {name: node}).items():
            if key in values:
                raise SafefitError(f"`{key}` is given twice (line {item.start_mark.line + 1}).")
            if item.id == "mapping":
                inner = {k: _scalar(v) for k, v in _entries(item).items()}
                values[key] = {k: v for k, v in inner.items() if v is not None}
            else:
                values[key] = _scalar(item)
    return values


def _entries(node: Any) -> dict[str, Any]:
    if node is None or (node.id == "scalar" and _scalar(node) is None):
        return {}
    if node.id != "mapping":
        line = node.start_mark.line + 1
        raise SafefitError(f"Line {line} must be `name: value`, with a space after the colon.")
    entries = {}
    for key, value in node.value:
        name = str(_scalar(key))
        if name in entries:
            raise SafefitError(f"`{name}` is given twice (line {key.start_mark.line + 1}).")
        entries[name] = value
    return entries


def _scalar(node: Any) -> str | None:
    if node.id != "scalar":
        raise SafefitError(f"Line {node.start_mark.line + 1} must have a single value.")
    text = str(node.value).strip()
    return None if not node.style and text.lower() in _NOT_GIVEN else text
