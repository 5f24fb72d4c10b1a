"""A result as a short table with its notes, in plain text and in HTML."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd


def rounded(value: float, error: float = np.inf) -> str:
    """Four significant digits, or as many more as it takes to show the error."""
    if not np.isfinite(value) or value == 0:
        return f"{value + 0:g}"
    size = np.floor(np.log10(abs(value)))
    digits = 4
    if 0 < error < np.inf:
        digits = int(np.clip(size - np.floor(np.log10(error)) + 2, 4, 12))
    if 3 <= size < max(7, digits):
        return f"{value:.{max(digits - int(size) - 1, 0)}f}"
    return f"{value:#.{digits}g}"


def estimates_table(table: pd.DataFrame, se: pd.Series) -> pd.DataFrame:
    """A table of estimates and intervals, and the SEs, as text."""
    rows = [
        [
            "0" if abs(estimate) < 1e-9 * min(-lower, upper) < np.inf else rounded(estimate, error),
            rounded(error) if np.isfinite(error) else "none",
            f"{rounded(lower, error)} to {rounded(upper, error)}",
            method,
        ]
        for (estimate, lower, upper, method), error in zip(table.values, se, strict=True)
    ]
    return pd.DataFrame(rows, table.index, ["estimate", "SE", "95% interval", "method"])


class Displayed(ABC):
    @abstractmethod
    def _summary(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        """A heading, a table of text, and the sentences to put under it."""

    def __repr__(self) -> str:
        heading, table, notes = self._summary()
        wrapped = (textwrap.fill(f"Note: {note}", 96, subsequent_indent="  ") for note in notes)
        return "\n".join([heading, table.to_string(), *wrapped])

    def _repr_html_(self) -> str:
        heading, table, notes = self._summary()
        items = "".join(f"<li><i>Note:</i> {escape(note)}</li>" for note in notes)
        # JupyterLab would keep the table small in presentation mode.
        cells = table.to_html().replace("<table", '<table style="font-size: inherit"', 1)
        page = f"<p><b>{escape(heading)}</b></p>{cells}" + (items and f"<ul>{items}</ul>")
        # The classes keep a label such as "$5 or $10" from being typeset as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'
