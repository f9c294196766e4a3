"""Reading logs of any size, however a console or an editor has treated them."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Iterator

BLOCK_CHARACTERS = 512 * 1024
MAX_LINE_CHARACTERS = 400
_OVERLAP = 2048
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FATAL = re.compile(
    r"\bF\d{4} [\d:.]+ +\d+ \S+:\d+\]|: F \S+:\d+\]|^F \S+:\d+\]|Check failed|terminate called"
    r"|Fatal Python error|Windows fatal exception|\*\*\* caught |\*\*\* Error in |LLVM ERROR"
    r"|: symbol lookup error: |MKL FATAL ERROR",
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"^(?:[\w.]*(?:Error|Exception)\b|Error in ).*", re.MULTILINE)
_FRAME = re.compile(r'^(?:Current thread|Stack).*\n((?:  File ".*\n)+)', re.MULTILINE)


def without_colours(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _clean(text: str) -> str:
    return without_colours(text.replace("\0", "")).replace("\r", "\n").replace("\b", "")


def blocks_of(text: str) -> Iterator[str]:
    """Overlapping pieces, so that a message is whole in at least one."""
    for start in range(0, len(text) or 1, BLOCK_CHARACTERS):
        yield _clean(text[max(0, start - _OVERLAP) : start + BLOCK_CHARACTERS])


def blocks_of_file(path: Path, overlap: int = _OVERLAP) -> Iterator[str]:
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with open(path, encoding=encoding, errors="replace") as file:
        before = ""
        for block in iter(lambda: file.read(BLOCK_CHARACTERS), ""):
            yield _clean(before + block)
            before = block[len(block) - overlap :]


def squeeze(text: str) -> str:
    """The form in which messages are matched. Without white space, wrapping changes nothing."""
    return "".join(text.lower().split())


def shorten(line: str) -> str:
    line = line.strip()
    return line if len(line) <= MAX_LINE_CHARACTERS else line[:MAX_LINE_CHARACTERS] + "..."


def has_fatal_line(text: str) -> bool:
    return _FATAL.search(text) is not None


def has_exception(text: str) -> bool:
    return _EXCEPTION.search(text) is not None


def last_error(text: str) -> str:
    """The last exception in a script's output, or else its last lines."""
    text = _clean(text)
    errors = list(_EXCEPTION.finditer(text))
    lines = text[errors[-1].start() if errors else 0 :].strip().splitlines()
    return "\n".join(map(shorten, lines[:20] if errors else lines[-5:]))


def last_words(text: str) -> list[str]:
    """The fatal lines, and where Python was when it died."""
    lines = [shorten(line) for line in text.splitlines() if _FATAL.search(line[:1000])][-3:]
    stack = _FRAME.search(text)
    frames = [f.strip() for f in stack[1].splitlines() if "<frozen" not in f] if stack else []
    return lines + frames[:1]
