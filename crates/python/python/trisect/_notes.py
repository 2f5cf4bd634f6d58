"""The library's notes as warnings, and its words for options as Python's."""

from __future__ import annotations

import inspect
import os
import re
import warnings

PACKAGE = os.path.dirname(__file__) + os.sep

# A flag, or else text in quotes, which is the user's own and stays as it is.
FLAG = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\w-])--([a-z][a-z-]*)')
RENAMED = {"class": "positive", "no-header": "header=False"}


class TrisectWarning(UserWarning):
    """Something was assumed or left out, or is worth a look."""


class TrisectNote(UserWarning):
    """A setting or a summary. It is hidden unless a filter asks for it."""


warnings.filterwarnings("ignore", category=TrisectNote, append=True)


def spell(text: str) -> str:
    """A message, with each flag as its keyword."""

    def keyword(match: re.Match[str]) -> str:
        return f"`{RENAMED.get(match[1], match[1].replace('-', '_'))}`" if match[1] else match[0]

    return FLAG.sub(keyword, text) if "--" in text else text


def warn(notes: list[tuple[str, bool]]) -> None:
    """Warns of each note, at the line that called into this package."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.f_back
        level += 1
    for text, is_caution in notes:
        warnings.warn(spell(text), TrisectWarning if is_caution else TrisectNote, stacklevel=level)
