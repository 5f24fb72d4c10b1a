"""Tables and paragraphs that show a learner's labels as plain text in a notebook."""

import textwrap
from dataclasses import dataclass
from html import escape

import pandas as pd

from course_lib.fitting import Displayed


@dataclass(frozen=True, repr=False, eq=False)
class Table(Displayed):
    heading: str
    table: pd.DataFrame
    notes: list[str]

    def _summary(self) -> tuple[str, pd.DataFrame, list[str]]:
        return self.heading, self.table, self.notes


@dataclass(frozen=True, repr=False)
class Paragraphs:
    """Each paragraph's text, by its heading."""

    texts: dict[str, str]

    def __str__(self) -> str:
        return "\n\n".join(f"{heading}. {text}" for heading, text in self.texts.items())

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(line, 96) for line in str(self).splitlines())

    def _repr_html_(self) -> str:
        page = "".join(f"<p><b>{escape(h)}.</b> {escape(t)}</p>" for h, t in self.texts.items())
        box = "border: 1px solid #888; background: #8882; padding: 0.8em 1em 0"  # unlike the prose
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{box}">{page}</div>'
