"""The target: whether it is a quantity or a class, and its labels."""

from dataclasses import replace
from itertools import compress

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.tables import labels
from nsvn_cli.tables.cells import Cells, Unusable, as_text, distinct
from nsvn_cli.tables.columns import UNSEEN, Category, Column
from nsvn_cli.tables.inference import Inference, kind_of
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.numbers import PROGRAM_GAPS

_FEW = 20  # values, up to which whole numbers are classes unless they look like a count


def infer_target(file: Inference, name: str) -> tuple[Column, Array, Array | None]:
    """Its description; its values or codes, with NaN for none; and its labels with their type."""
    try:
        if name in file.raw.unusable:
            raise Unusable(file.raw.unusable[name])
        if (quantity := _quantity(file, name)) is not None:
            return *quantity, None
        return _classes(file, name)
    except Unusable as error:
        raise NSVNError(f"the target {name!r} is {error}") from None


def read_target(column: Column, cells: Cells, rows_before: int = 0) -> tuple[Column, Array]:
    """In later data. Labels that are new are added to the description."""
    if not isinstance(column, Category):
        return column, column.read(cells, rows_before)
    (codes, found), gap = distinct(cells), len(column.values)
    column = column.extended([""])  # so that a gap is never taken for a class
    new = sorted({as_text(cell) for cell in found if column.value(cell) == UNSEEN})
    y = column.extended(new).read_distinct(codes, found)
    y = np.where(y == gap, np.nan, y - (y > gap))
    return replace(column, values=(*column.values[:gap], *new)), y


def _quantity(file: Inference, name: str) -> tuple[Column, Array] | None:
    task, declared = file.options.task, file.kind(name)
    if task == "classification" or (task is None and declared == "category"):
        return None
    if (found := file.number(name, plain_only=True)) is None:
        codes, cells = file.coded(name)
        kind = "number" if task or declared == "number" else kind_of(codes, cells, file.missing)
        if kind == "date" and len(cells) > _FEW:
            raise NSVNError(f"the target {name!r} holds dates. Is another column the target?")
        try:
            found = file.number(name) if kind == "number" else None
        except NSVNError:
            if task or len(cells) > _FEW:  # a few labels may be numbers and words alike
                raise
    if found and (task or _shows_a_quantity(found[1][~np.isnan(found[1])], declared == "number")):
        return found
    return None


def _shows_a_quantity(values: Array, declared: bool) -> bool:
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= 2:
        return False
    if declared or (levels % 1).any():
        return True
    consecutive = (np.diff(levels) == 1).all()
    if len(levels) > min(_FEW, len(values) / 2):  # classes are numbered in turn, with none rare
        return not (
            consecutive and levels[0] in (0, 1) and counts.min() >= max(2, counts.mean() / 5)
        )
    # A count or a rating has one peak, and thins out from there.
    peak, steps, noise = counts.argmax(), np.diff(counts), 2 * np.sqrt(counts[1:] + counts[:-1])
    one_peak = (steps[:peak] > -noise[:peak]).all() and (steps[peak:] < noise[peak:]).all()
    near = np.ptp(levels) < 1.5 * len(levels)
    return bool(len(levels) >= 6 and near and one_peak and counts[-1] < counts.max() / 5)


def _classes(file: Inference, name: str) -> tuple[Category, Array, Array]:
    cells = file.coded(name)[1]
    try:
        within("classes", len(cells) - 1)
    except NSVNError as error:
        raise NSVNError(f"the target {name!r} has {error}. Is another column the target?") from None
    texts = list(map(as_text, cells))
    marks = list(file.missing)
    if name not in file.kinds:
        rest = labels.typed({text for text in texts if text not in {"", "?", *PROGRAM_GAPS}})
        among_numbers = len(rest) > 1 and not isinstance(rest[0], str)
        marks += sorted(PROGRAM_GAPS.intersection(texts) if among_numbers else file.shown_gaps)
    if sum(not Category(name, tuple(marks)).is_gap(text) for text in texts) < 2:
        marks = []  # -1 for a missing input cannot be meant for the labels -1 and 1
    column, y = file.category(name, marks)

    real = np.array([text != "" for text in column.values])
    column = replace(column, values=tuple(compress(column.values, real)))
    own = dict(zip(texts, cells))
    typed = [own[text] for text in column.values] if file.raw.typed else labels.typed(column.values)
    if (
        len(kinds := set(map(type, typed))) > 1
        or not kinds <= {bool, int, float}
        or np.array(typed).dtype == object
    ):
        typed = list(column.values)
    return column, np.where(real, np.cumsum(real) - 1, np.nan)[y], np.array(typed)
