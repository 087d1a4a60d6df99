"""Weka's ARFF, through liac-arff. What Weka allows and liac-arff does not is rewritten first."""

import re
from collections.abc import Iterator

import numpy as np

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.cells import column_of
from nsvn_cli.tables.columns import Category, Column, Date, Number
from nsvn_cli.tables.limits import LIMITS, within
from nsvn_cli.tables.raw import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)%.*")
_SEPARATOR = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")
_WEIGHT = re.compile(r"(?<=\S)[\s,]+\{\s*([\d.eE+-]+)\s*\}$")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")


def read_arff(text: str) -> RawTable:
    import arff

    lines, rows = _Lines(text), []
    try:
        file = arff.load(lines.rewritten(), return_type=arff.DENSE_GEN)
        within("columns", len(file["attributes"]))
        for row in file["data"]:
            rows.append(row)
            if len(rows) * len(row) > LIMITS["cells"] // 10:
                raise NSVNError("too many cells for ARFF: save the table as CSV or Parquet")
    except NSVNError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        why = re.sub(r"(?<!^)[A-Z]", r" \g<0>", type(error).__name__).lower()
        raise NSVNError(
            f"line {lines.number} is not valid ARFF ({why}): {lines.last[:60]!r}"
        ) from error

    block = {}
    declared: dict[str, Column] = {}
    for j, ((name, kind), cells) in enumerate(zip(file["attributes"], zip(*rows))):
        block[name] = np.array(cells, float) if kind == "NUMERIC" else column_of(cells)
        if j in lines.dates:
            declared[name] = Date(name, dayfirst=lines.dates[j])
        elif kind != "STRING":
            declared[name] = Number(name) if kind == "NUMERIC" else Category(name)
    names = [name for name, _ in file["attributes"]]
    if weight := "{weight}" if set(lines.weights) - {1} else None:
        block["{weight}"] = np.array(lines.weights)
    return RawTable(
        names,
        [block] * bool(rows),
        declared=declared,
        index=(weight,) if weight else (),
        weight=weight,
    )


class _Lines:
    def __init__(self, text: str) -> None:
        self.text, self.number, self.last = text, 0, ""
        self.weights: list[float] = []
        self.dates: dict[int, bool | None] = {}  # by position: whether the format has the day first

    def rewritten(self) -> Iterator[str]:
        attributes, in_data = 0, False
        for self.number, self.last in enumerate(self.text.split("\n"), 1):  # noqa: B020
            line = (_COMMENT.sub(r"\1", self.last) if "%" in self.last else self.last).strip()
            if in_data:
                weight = _WEIGHT.search(line) if line.endswith("}") else None
                self.weights += [float(weight[1]) if weight else 1] * bool(line)
                line = line[: weight.start()] if weight else line
                if (" " in line or "\t" in line) and not line.startswith("{"):
                    line = _SEPARATOR.sub(lambda found: found[1] or ",", line)
            elif attribute := _ATTRIBUTE.fullmatch(line):
                name, kind = attribute.groups()
                if kind.lower().startswith("date"):
                    order = re.match(r"""\w+\s*["']?([dM])""", kind)
                    self.dates[attributes], kind = order and order[1] == "d", "string"
                kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)  # and its range
                line, attributes = f"@attribute {name} {kind}", attributes + 1
            else:
                line, in_data = line.replace("\t", " ", 1), line.lower() == "@data"
            yield line
