"""Make an exercise notebook from its solution notebook, by taking the answers out.

The solution marks its answers in three ways (docs/exercises.md has examples):

- a statement that ends in the comment ``# solution``;
- lines between the comments ``# begin solution`` and ``# end solution``;
- a cell with the tag ``solution``, which is left out whole.

Marked code becomes ``name = ...`` or ``return ...``, whichever it ended with. Words after a
colon, as in ``# solution: in seconds``, stay beside the blank.
"""

import ast
import io
import re
import textwrap
import tokenize
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

SOLUTION_TAG = "solution"
# JupyterLab's Run All carries on past an error in a cell with this tag.
MAY_FAIL_TAG = "raises-exception"
_MARKER = re.compile(r"#\s*(?:(begin|end)\s+)?solution\s*(?::\s*(.*))?", re.IGNORECASE)
_NEAR_MISS = re.compile(r"#\W*(?:\w+\W+)?solutions?\b", re.IGNORECASE)


def write_exercises(solution_path: str | Path) -> Path:
    """Write ``exercises/NAME.ipynb`` from ``solutions/NAME.ipynb`` and return its path."""
    solution_path = Path(solution_path).resolve()
    target = solution_path.parent.parent / "exercises" / solution_path.name
    if target == solution_path:
        raise ValueError(f"{solution_path} is generated. Give the notebook in solutions/ instead.")
    try:
        notebook = blank_notebook(nbformat.read(solution_path, as_version=4))
    except ValueError as error:
        raise ValueError(f"{solution_path.name}, {error}") from error
    target.parent.mkdir(exist_ok=True)
    target.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    return target


def blank_notebook(solution: NotebookNode) -> NotebookNode:
    """Return a copy of a solution notebook with no answers and no outputs."""
    notebook = nbformat.from_dict(solution)
    notebook.metadata.pop("widgets", None)
    cells = []
    for number, cell in enumerate(notebook.cells, start=1):
        if SOLUTION_TAG in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "code":
            try:
                cell.source = blank_code(cell.source)
            except (ValueError, SyntaxError, tokenize.TokenError) as error:
                raise ValueError(f"cell {number}: {error}") from error
            cell.outputs, cell.execution_count = [], None
            cell.metadata.pop("execution", None)
        cells.append(cell)
    # Only the first cell, which imports, may stop Run All: nothing can work without it.
    for cell in [cell for cell in cells if cell.cell_type == "code"][1:]:
        cell.metadata["tags"] = [*cell.metadata.get("tags", []), MAY_FAIL_TAG]
    notebook.cells = cells
    return notebook


def blank_code(source: str) -> str:
    """Replace the marked answers in one cell's code with blanks.

    Examples
    --------
    >>> print(blank_code("rate = 1 / times.mean()  # solution: per second"))
    rate = ...  # per second
    """
    if not _NEAR_MISS.search(source):
        return source
    lines = source.split("\n")
    for first, last, prompt in reversed(list(_answers(source))):
        answer = lines[first - 1 : last]
        indent = answer[0][: len(answer[0]) - len(answer[0].lstrip())]
        statements = ast.parse(textwrap.dedent("\n".join(answer))).body
        if not statements:
            raise ValueError(f"the solution that begins on line {first} has no code in it.")
        code = indent + _blank(statements[-1])
        # A bare ... at the end of a cell would display the word "Ellipsis".
        lines[first - 1 : last] = [f"# {prompt}" if code == "..." else f"{code}  # {prompt}"]
    return "\n".join(lines)


def _answers(source: str) -> Iterator[tuple[int, int, str]]:
    """Yield the first line, last line and prompt of each marked answer, from the top down."""
    opened: tuple[int, str] | None = None
    for line, kind, prompt in _markers(source):
        if kind == "end" and opened:
            yield opened[0], line, opened[1]
            opened = None
        elif kind == "end" or opened:
            raise ValueError(f"line {line}: '# begin solution' and '# end solution' must pair up.")
        elif kind == "begin":
            opened = line, prompt or "your code here (as many lines as you need)"
        else:
            yield *_statement_at(source, line), prompt or "your answer here"
    if opened:
        raise ValueError(f"line {opened[0]}: '# begin solution' has no '# end solution'.")


def _markers(source: str) -> Iterator[tuple[int, str, str | None]]:
    """Yield the line, kind and prompt of each marker. A mistyped one would leak an answer."""
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type != tokenize.COMMENT:
            continue
        if marker := _MARKER.fullmatch(token.string.strip()):
            yield token.start[0], (marker[1] or "").lower(), marker[2]
        elif _NEAR_MISS.search(token.string):
            raise ValueError(
                f"line {token.start[0]}: {token.string!r} looks like a marker but is not one. "
                "Write '# solution', '# begin solution' or '# end solution', or reword it."
            )


def _statement_at(source: str, line: int) -> tuple[int, int]:
    """Return the first and last line of the simple statement that covers a line."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.Expr):
            last = node.end_lineno or node.lineno
            if node.lineno <= line <= last:
                return node.lineno, last
    raise ValueError(
        f"line {line}: '# solution' must follow an assignment, a return or a call. "
        "Put anything longer between '# begin solution' and '# end solution'."
    )


def _blank(statement: ast.stmt) -> str:
    """Return code that runs in place of a statement and defines the same names."""
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
        if isinstance(target, ast.Tuple):
            names = [ast.unparse(name) for name in target.elts]
            return f"{', '.join(names)} = {', '.join('...' for _ in names)}"
        return f"{ast.unparse(target)} = ..."
    if isinstance(statement, ast.FunctionDef):
        raise ValueError(f"mark the body of {statement.name}, so that its first line is kept.")
    if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
        return "return ..."
    return "..."
