"""Which names a notebook's cells set, and which they take from one another."""

import ast
import symtable
from collections import defaultdict

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Names(ast.NodeVisitor):
    """Follows one cell in running order: what it `sets`, and `takes` without setting it first."""

    def __init__(self, source):
        self.sets, self.takes, self.imports = set(), set(), set()
        self.visit(ast.parse(source))

    def read(self, names):
        self.takes |= set(names) - self.sets

    def visit_Name(self, node):
        if isinstance(node.ctx, ast.Load):
            self.read([node.id])
        else:
            self.sets.add(node.id)

    def visit_alias(self, node):
        self.imports.add(node.asname or node.name)

    def visit_Assign(self, node):
        for part in [node.value, *node.targets]:
            self.visit(part)

    def visit_AugAssign(self, node):
        self.read(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))
        self.generic_visit(node)

    def visit_For(self, node):
        for part in [node.iter, node.target, *node.body, *node.orelse]:
            self.visit(part)

    def visit_FunctionDef(self, node):
        # A function looks its names up when it is called, which may be after any other cell.
        self.takes |= outer_names(node)
        self.sets.add(node.name)

    def visit(self, node):
        if isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
            self.read(outer_names(node))
        else:
            super().visit(node)


def outer_names(node):
    """The names that a function or a comprehension takes from the notebook."""
    # Wrapped in a function, so that a comprehension's own variables are local in every Python.
    wrapped = ast.parse("def cell(): pass")
    wrapped.body[0].body = [node if isinstance(node, ast.stmt) else ast.Expr(node)]
    tables, names = symtable.symtable(ast.unparse(wrapped), "<cell>", "exec").get_children(), set()
    while tables:
        table = tables.pop()
        names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
        tables += table.get_children()
    return names


def names_with_two_meanings(cells):
    """For each name that passes between cells but is set in several: where it is set and taken."""
    set_in, taken_in = defaultdict(list), defaultdict(list)
    for number, source in cells.items():
        names = Names(source)
        for name in names.sets | names.imports:
            set_in[name].append(number)
        for name in names.takes:
            taken_in[name].append(number)
    return {
        name: f"set in cells {set_in[name]}, taken in {taken}"
        for name, taken in sorted(taken_in.items())
        if len(set_in[name]) > 1
    }
