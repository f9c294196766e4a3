"""Which of TensorFlow's log lines need not be shown. Pure."""

from __future__ import annotations

import functools
import re

_LEVELS = b"IWEF"
# One whole message in either of TensorFlow's formats, with the lines that are known to continue one.
_MESSAGE = re.compile(
    rb"""^(?:(?:([IWEF])\d{4}\ [\d:.]+\ +\d+\ |\d{4}-\d\d-\d\d\ [\d:.]+:\ ([IWEF])\ )\S+:\d+\]\ .*\n
          (?:To\ enable\ (?:them|the\ following).*\n
            |Your\ kernel\ may\ have\ been\ built\ without\ NUMA.*\n
            |[\t ]+\[\[.*\]\]\r?\n
            |===\ Source\ Location\ Trace:\ ===\s*?\n(?:\S+:\d+\r?\n)*(?:\r?\n)?)*
        |WARNING:\ All\ log\ messages\ before\ absl::InitializeLog.*\n)""",
    re.MULTILINE | re.VERBOSE,
)


def without_noise(output: bytes, level: str | None) -> bytes:
    """Drops the messages that are known to be harmless or, if the user chose a `level`, those below it."""

    def shown(message: re.Match[bytes]) -> bytes:
        if level is None:
            return b"" if _is_harmless(message[0][max(0, message[0].find(b"] ")) :]) else message[0]
        least = min(int(level), 3) if level.isdecimal() else 0
        return message[0] if _LEVELS.index(message[1] or message[2] or b"I") >= least else b""

    return _MESSAGE.sub(lambda message: message[0] if b"F" in message.groups() else shown(message), output)


@functools.lru_cache(maxsize=256)
def _is_harmless(message: bytes) -> bool:
    from .rules import all_rules, scan  # Slow to load, and most output never needs it.

    found = scan([message.decode(errors="replace")]).lines
    matched = [rule for rule in all_rules() if rule.id in found and not rule.needs]
    return any(rule.summary for rule in matched) and all(rule.cause == "none" for rule in matched)
