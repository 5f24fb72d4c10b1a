"""The start page says to change numbers: labels, printed sentences and alt text follow them."""

import pytest

from tests.cell_names import Names
from tests.cells import ROOT, run, run_all

# A lesson, a piece of its code, what a learner types in its place, and how the words must change.
# fmt: off
EDITS = [
    ("00", "30, 3.75", "30, 7.5", {"up to 3.75 mM": "up to 7.5 mM"}),
    ("00", "limit = 13", "limit = 10", {"under 13: [ 9 12]": "under 10: [9]"}),
    ("00", "= 10, 15", "= 20, 30", {"6 had over 10": "3 had over 20", "at 15 mM": "at 30 mM"}),
    ("01", "exactly = 50", "exactly = 70", {"exactly 50 purines: 6": "exactly 70 purines: 0"}),
    ("01", "[0.48, 0.49, 0.50, 0.51, 0.52]\nfig", "[0.475, 0.525]\nfig",
     {"and 5 simulations": "and 2 simulations", "p = 0.48": "p = 0.475"}),
    ("01", "fixed_p = 0.5", "fixed_p = 0.1", {"at 0.5": "at 0.1", "0.08, for 50": "0.13, for 10"}),
    ("01", "count = 48", "count = 20", {"of 48": "of 20", "at 48": "at 20", "0.48": "0.20"}),
    ("01", "p = 0.6", "p = 0.3", {"below 0.6": "below 0.3", "cut at 0.6": "cut at 0.3"}),
    ("01", "n_resamples = 500", "n_resamples = 80", {"of 500 bootstrap": "of 80 bootstrap"}),
    ("01", "0.5, 10, 100", "0.3, 5, 20", {"3.2 times": "2.0 times", "100 frag": "20 frag"}),
    ("01", "10_000, 0.0005", "40, 0.5", {"mean 5": "mean 20", "10,000 trials": "40 trials"}),
    ("01", "last = 25", "last = 12", {"25 or more": "12 or more"}),
    ("01", "size = 25", "size = 4", {"stops at 20%": "stops at 50%"}),
    ("02", "(1.96, 0.25)", "(2.58, 0.25)", {"1.96 SD: 95%": "2.58 SD: 99%"}),
    ("02", "k, n = 13, 20", "k, n = 4, 20",
     {"13 survivors": "4 survivors", "7 catastrophes": "16 catastrophes", "at 0.65": "at 0.20"}),
    ("02", "(0.95, 20)", "(0.1, 8)", {"0.95, n = 20": "0.1, n = 8", "(0.95, 20)": "(0.1, 8)"}),
    ("02", "= 400, 300", "= 100, 50", {"gone by 300 s": "gone by 50 s"}),
    ("02", "400, 100, 10", "400, 200, 4", {"95 to 105": "198 to 202", "at 100 s": "at 200 s"}),
    ("02", "age = 100", "age = 200", {"by 100 s: model 23%": "by 200 s: model 41%"}),
    ("02", "460, 780]", "1500]", {"5 synthetic": "4 synthetic", "1/5": "1/4"}),
    ("02", "[1, 2, 3], 1", "[1, 4, 9], 2", {"3, at 1 per": "9, at 2 per", "2, 3]": "4, 9]"}),
    ("02", "[0.5, 1, 3]", "[0.5, 1, 2]", {"shape 3": "shape 2", "1, 3]": "1, 2]"}),
    ("02", "size=6", "size=30", {"6 simulated": "30 simulated", "of 6 life": "of 30 life"}),
    ("02", "n = 20\n", "n = 8\n", {"Wald, n = 20": "Wald, n = 8"}),
    ("03", "concentration = 12", "concentration = 7", {"at 12 µM": "at 7 µM"}),
    ("03", "tried = [1, 2, 12]", "tried = [0, 3, 9]", {"ee 12": "ee 9", "2, 12]": "3, 9]"}),
    ("03", "n_small = 20", "n_small = 40", {"n = 20 p": "n = 40 p", "with 20.": "with 40."}),
    ("03", "threshold, edges = 0.05", "threshold, edges = 0.1", {"below 0.05": "below 0.1"}),
    ("03", "250, size=20", "250, size=35", {"simulated, n = 20": "simulated, n = 35"}),
    ("03", "df = 9", "df = 11", {"9 df": "11 df"}),
    ("03", "degree = 2", "degree = 5", {"Degree 2 scores": "Degree 5 scores"}),
    ("03", "level = 0.05", "level = 0.01", {"p = 0.05, at 3.84": "p = 0.01, at 6.63"}),
    ("04", "largest = 80", "largest = 60", {"marks 80 µm": "marks 60 µm"}),
    ("04", "= 4, 0.1", "= 2, 0.6", {"line of slope 0.1": "line of slope 0.6"}),
    ("04", "points = 5", "points = 12", {"for 5 points": "for 12 points", "3.18": "2.23"}),
    ("04", "1.4, 8)", "1.4, 12)", {"on 6 df": "on 10 df"}),
    ("04", "[2.0, 2.5, 3.0, 3.5, 4.0]", "[2.0, 3.0, 4.0]", {"under 2.5": "2.0 to under 3.0"}),
    ("05", "0.52, 0.58", "0.515, 0.56", {"b = 0.52": "b = 0.515", "0.58.": "0.56."}),
    ("05", "proposed = 0.55", "proposed = 0.5", {"from 0.55: -1.28": "from 0.5: 219"}),
    ("05", "[1, 1000]", "[1, 50]", {"y × 1000": "y × 50"}),
    ("05", "[62, 61, 60]", "[61, 60, 59]", {"log fit, 62 species": "log fit, 61 species"}),
    ("05", "half_dose = 200, 0.06", "half_dose = 240, 0.1",
     {"about 200": "about 240", "about 0.06": "about 0.1", "Km = 0.06.": "Km = 0.1."}),
    ("05", "percent = 10", "percent = 50", {"EC10         1.46": "EC50         3.06"}),
    ("05", "0.55, 1, 0.2", "0.6, 2, 0.1", {"SD 1": "SD 2", "about 20%": "about 10%"}),
    ("05", "start = 10", "start = 3", {"From b = 10": "From b = 3"}),
    ("05", "reach = 2", "reach = 1", {"± 2 SD": "± 1 SD"}),
    ("06", "companions = 1", "companions = 8", {"(1 virgin)": "(8 virgin)"}),
    ("06", "band = 10", "band = 5", {"±10": "±5", "1 wholly inside": "0 wholly inside"}),
    ("06", "loss = 0.3  # g\nprint", "loss = 0.6\nprint",
     {"detect 0.3 g": "detect 0.6 g", "of 0.3 g": "of 0.6 g", "0.7 g, it stays": "0.7 g, it reac"}),
    ("06", "true_loss = 0.3", "true_loss = 1.0", {"true 0.3 g": "true 1.0 g", "0.6 g": "1.0 g"}),
    ("06", "= 3, 20", "= 3, 10", {"at n = 20": "at n = 10"}),
]
# fmt: on


def words(shown):
    return "\n".join([shown.text, *shown.labels])


def cells_that_follow(cells, edited):
    """The edited cell, and each later one that takes a name from it, directly or through others."""
    touched = Names(cells[edited]).sets
    yield edited
    for number, source in cells.items():
        names = Names(source)
        if number > edited and names.takes & touched:
            touched |= names.sets
            yield number


@pytest.mark.parametrize(
    ("lesson", "old", "new", "changes"), EDITS, ids=[f"{e[0]} {e[1]}" for e in EDITS]
)
def test_words_follow_a_changed_number(lesson, old, new, changes):
    notebook = run_all(next(ROOT.glob(f"notebooks/**/{lesson}*.ipynb")))
    [edited] = [number for number, source in notebook.cells.items() if old in source]
    cells = notebook.cells | {edited: notebook.cells[edited].replace(old, new)}
    names, unseen = dict(notebook.names), set(changes)
    with notebook.kernel():
        for number in cells_that_follow(cells, edited):
            before, after = words(notebook.shown[number]), words(run(cells[number], names))
            for was, now in changes.items():
                if was in before:
                    assert now in after and was not in after, f"cell {number} shows:\n{after}"
                    unseen.discard(was)
            if not unseen:
                break
    assert not unseen, "the lesson never showed these"
