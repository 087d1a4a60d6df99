"""SQL as text: literals, long sums, and steps that name their values."""

import re
from collections.abc import Iterable

import numpy as np

from nsvn_cli.errors import NSVNError

DOUBLE = "DOUBLE PRECISION"
MOST_COLUMNS = 1600  # PostgreSQL's limit, and the lowest
_RUN = 40  # terms in one bracket, since an engine limits the depth of an expression
_NAME = re.compile(r"'[^']*'|\b(v\d+)\b")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bool | int):
        return str(value).upper()
    assert isinstance(value, float | np.floating)
    text = repr(float(value) + 0.0)
    text += "" if "e" in text else "e0"  # else DuckDB takes it for a decimal
    return f"({text})" if value < 0 else text


def total(terms: Iterable[str]) -> str:
    own = list(terms)
    while len(own) > _RUN:
        own = [f"({' + '.join(own[k : k + _RUN])})" for k in range(0, len(own), _RUN)]
    return " + ".join(own)


class Steps:
    """Named values, each in the first of a chain of subqueries that has what it needs."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.values: dict[str, tuple[str, set[str], int]] = {}  # the text, what it needs, its step

    def let(self, text: str) -> str:
        return self._named(text, _needs(text))

    def source(self, text: str) -> str:
        """A value from the table itself."""
        return self._named(text, set())

    def _named(self, text: str, needs: set[str]) -> str:
        name = self.names.setdefault(text, f"v{len(self.names)}")
        self.values[name] = text, needs, 1 + max((self.values[own][2] for own in needs), default=-1)
        return name

    def query(self, result: str) -> str:
        """For one row. Each LIMIT keeps an engine from copying a value into all that use it."""
        wanted, steps = _needs(result), list[str]()
        for step in range(last := max(self.values[name][2] for name in wanted), -1, -1):
            if len(wanted) > MOST_COLUMNS:
                raise NSVNError(
                    f"its SQL would need over {MOST_COLUMNS:,} columns: "
                    "train it with a smaller --size"
                )
            names = sorted(wanted, key=lambda name: int(name[1:]))
            made = {name for name in names if self.values[name][2] == step}
            lines = ",\n".join(
                f"    {self.values[name][0]} AS {name}" if name in made else f"    {name}"
                for name in names
            )
            source = f"FROM step{step - 1} " if step else ""
            steps.append(f"step{step} AS (SELECT\n{lines}\n  {source}LIMIT 1)")
            wanted = (wanted - made).union(*(self.values[name][1] for name in made))
        return f"  WITH {', '.join(reversed(steps))}\n  SELECT {result} FROM step{last}"


def _needs(text: str) -> set[str]:
    return set(_NAME.findall(text)) - {""}
