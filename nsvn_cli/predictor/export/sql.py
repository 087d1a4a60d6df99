"""A program as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL share."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from math import isfinite, pi

from nsvn_cli.errors import NSVNError
from nsvn_cli.predictor.export.program import Curve, Feature, Line, Program
from nsvn_cli.predictor.export.sql_text import DOUBLE, Steps, identifier, literal, total
from nsvn_cli.tables.columns import Category, Date, Quantity
from nsvn_cli.tables.dates import CYCLES
from nsvn_cli.tables.labels import TRUTH
from nsvn_cli.tables.numbers import GAPS

MOST_CHARACTERS = 1_000_000
_FLOOR = 60  # of an exponent: PostgreSQL takes an underflow for an error


def to_sql(program: Program, table: str, proba: bool) -> str:
    decision = program.decision
    if proba and decision.classes is None:
        raise NSVNError("--proba needs a classifier, and this model is for regression")
    if program.centres.size + program.alpha.size > MOST_CHARACTERS:
        raise NSVNError(_TOO_LARGE)
    steps = Steps()
    scores = _Writer(program, steps).scores()
    outputs = {"prediction": _prediction(program, scores)}
    for k, label in enumerate(program.labels if proba else ()):
        every = scores if scores[1:] else ["0", *scores]
        gaps = (
            steps.let(f"({own} - {every[k]}) * {literal(decision.logit_scale)}")
            for own in every[:k] + every[k + 1 :]
        )
        outputs[f"proba_{label}"] = (
            f"1 / (1 + {total(f'EXP({_clip(own, -_FLOOR, _FLOOR)})' for own in gaps)})"
        )
    columns = "".join(
        f", (\n{steps.query(own)}\n) AS {identifier(name)}" for name, own in outputs.items()
    )
    text = f"SELECT t.*{columns}\nFROM {'.'.join(map(identifier, table.split('.')))} AS t\n"
    text += _EVERY_ROW.format(identifier(program.columns[0].name))
    if len(text) > MOST_CHARACTERS:
        raise NSVNError(_TOO_LARGE)
    return text


_EVERY_ROW = """\
/* True of every row. PostgreSQL then expects few, and does not spend minutes compiling this. */
WHERE CASE WHEN t.{} IS NULL THEN 1 ELSE 2 END * 0 = 0
"""
_TOO_LARGE = f"its SQL would be over {MOST_CHARACTERS:,} characters: train it with a smaller --size"


def _prediction(program: Program, scores: list[str]) -> str:
    """NULL if a score is."""
    decision = program.decision
    if decision.classes is None:
        return _clip(scores[0], *decision.limits) if decision.limits else scores[0]
    wins = [
        " AND ".join(f"{own} >= {other}" for other in scores[k + 1 :])
        for k, own in enumerate(scores)
    ]
    wins = wins[:-1] if scores[1:] else [f"{scores[0]} <= {literal(decision.cut)}"]
    cases = zip([*wins, f"{scores[0]} IS NOT NULL"], decision.classes.tolist())
    return f"CASE {' '.join(f'WHEN {own} THEN {literal(label)}' for own, label in cases)} END"


def _clip(x: str, low: float, high: float) -> str:
    a, b = literal(low), literal(high)
    return f"CASE WHEN {x} < {a} THEN {a} WHEN {x} > {b} THEN {b} ELSE {x} END"


def _among(x: str, values: Iterable[object]) -> str:
    """In short lists, since DuckDB plans a join for each long one."""
    own = [literal(value) for value in values if "\0" not in str(value)]
    lists = (", ".join(own[k : k + 4]) for k in range(0, len(own), 4))
    return f"({' OR '.join(f'{x} IN ({part})' for part in lists) or 'FALSE'})"


class _Writer:
    def __init__(self, program: Program, steps: Steps) -> None:
        self.program, self.let, self.steps = program, steps.let, steps
        self.read = cache(self._read)

    def scores(self) -> list[str]:
        program, let = self.program, self.let
        if not len(program.centres):
            return [let(f"CAST({literal(own)} AS {DOUBLE})") for own in program.bias]
        # Adding 1 rounds away a value whose square would underflow.
        z = [let(f"{total([*terms, '1'])} - 1") for terms in self._terms()]
        length = let(total(f"{own} * {own}" for own in z))
        exponents = (
            let(total([*_products(z, 2 * centre), literal(-(centre @ centre))]) + f" - {length}")
            for centre in program.centres
        )
        K = [let(f"CASE WHEN {own} < -{_FLOOR} THEN 0 ELSE EXP({own}) END") for own in exponents]
        return [
            let(total([*_products(K, alpha), literal(bias)]))
            for alpha, bias in zip(program.alpha.T, program.bias)
        ]

    def _terms(self) -> list[list[str]]:
        """For each dimension of z."""
        program = self.program
        if program.lines and program.lines[0].weights is None:
            return [[self._line(line)] for line in program.lines]
        values, rows = (
            list(map(self._line, program.lines)),
            [line.weights for line in program.lines],
        )
        for curve in program.curves:
            values += self._ramps(curve)
            rows += list(curve.weights[1:] - curve.weights[:-1])
        found = []
        for d in range(program.centres.shape[1]):
            terms = _products(values, [row[d] for row in rows])  # type: ignore[index]
            terms.append(
                f"CAST({literal(sum(own.weights[0, d] for own in program.curves))} AS {DOUBLE})"
            )
            for lookup in program.lookups:
                if cases := "".join(
                    f" WHEN {k} THEN {literal(w)}" for k, w in enumerate(lookup.weights[:, d]) if w
                ):
                    terms.append(
                        f"CAST(CASE {self.read(lookup.column)[0]}{cases} ELSE 0 END AS {DOUBLE})"
                    )
            found.append(terms)
        return found

    def _line(self, line: Line) -> str:
        x = _clip(self._feature(line.feature), line.low, line.high)
        u = f"({x} - {literal(line.centre)}) * {literal(line.factor)}"
        u = f"ASINH({u}) * {literal(line.height)}" if line.height else u
        return self.let(f"{u} - {literal(line.shift)}")

    def _ramps(self, curve: Curve) -> list[str]:
        """How far x is through each interval."""
        x, knots = self._feature(curve.feature), curve.knots
        return [
            self.let(
                f"CASE WHEN {x} <= {literal(a)} THEN 0 WHEN {x} >= {literal(b)} THEN 1 "
                f"ELSE ({x} - {literal(a)}) / {literal(b - a or 1.0)} END"
            )
            for a, b in pairwise(knots)
        ]

    def _feature(self, feature: Feature) -> str:
        value, gap = self.read(feature.column)
        if feature.kind in ("gap", "level"):
            condition = gap if feature.kind == "gap" else f"{value} = {feature.level}"
            return self.let(f"CAST(CASE WHEN {condition} THEN 1 ELSE 0 END AS {DOUBLE})")
        fill = getattr(self.program.columns[feature.column], "fill", 0)
        x = self.let(
            f"CASE WHEN {gap} THEN {literal(fill) if isfinite(fill) else 'NULL'} ELSE {value} END"
        )
        if feature.kind == "value":
            return x
        period, step = CYCLES[feature.cycle]
        return self.let(
            f"{feature.kind.upper()}(FLOOR({x} / {step}) * {literal(2 * pi * step / period)})"
        )

    def _read(self, j: int) -> tuple[str, str]:
        """A column's number or code, and the condition that it is a gap.

        Every type goes through text, since an imported file often leaves '' or NA among numbers.
        """
        column = self.program.columns[j]
        text = self.steps.source(f"COALESCE(TRIM(CAST(t.{identifier(column.name)} AS TEXT)), '')")
        if isinstance(column, Category):
            forms = defaultdict(list)
            for form, code in column.spellings().items():
                forms[code].append(form)
            cases = " ".join(
                f"WHEN {_among(text, own)} THEN {code}" for code, own in sorted(forms.items())
            )
            return self.let(f"CASE {cases} ELSE -1 END"), ""
        assert isinstance(column, Quantity)
        gap = _among(text, sorted({*GAPS, "nan", "NaN", *column.missing}))
        if isinstance(column, Date):
            value = self._seconds(text, gap)
        else:
            cases = "".join(
                f" WHEN {_among(f'LOWER({text})', [w for w in TRUTH if TRUTH[w] == k])} THEN {k}"
                for k in (0, 1)
            )
            value = self.let(
                f"CASE WHEN {gap} THEN "
                f"NULL{cases * ((column.low, column.high) == (0, 1))} "
                f"ELSE CAST({text} AS {DOUBLE}) END"
            )
        gap = self.let(gap) if isinstance(column, Date) else f"{value} IS NULL"
        return (
            value,
            f"{gap} OR {_among(value, column.missing_values)}" if column.missing_values else gap,
        )

    def _seconds(self, text: str, gap: str) -> str:
        """Since 1970, from ISO's form, since the engines share no function of dates. Text of any
        other form gives NULL."""
        iso = self.let(
            f"CASE WHEN NOT {gap} AND {text} LIKE '____-__%' THEN REPLACE({text}, 'Z', '') END"
        )

        def part(start: object, length: object, when: str = "", otherwise: int = 0) -> str:
            found = f"CAST(SUBSTR({iso}, {start}, {length}) AS {DOUBLE})"
            return f"CASE WHEN {when} THEN {found} ELSE {otherwise} END" if when else found

        end = f"LENGTH({iso})"
        short, full = (
            f"{end} > {15 + n} AND SUBSTR({iso}, {end} - {n - 1}, 1) IN ('+', '-')" for n in (3, 6)
        )
        zone = f"CASE WHEN {short} THEN 3 WHEN {full} THEN 6 ELSE 0 END"
        sign = f"CASE WHEN SUBSTR({iso}, {end} - 5, 1) = '-' THEN -1 ELSE 1 END"
        offset = (
            f"3600 * ({part(f'{end} - 2', 3, short)} + {part(f'{end} - 5', 3, full)}) "
            f"+ 60 * {sign} * {part(f'{end} - 1', 2, full)}"
        )
        seconds = part(18, f"{end} - 17 - {zone}", f"SUBSTR({iso}, 17, 1) = ':'")
        clock = self.let(
            f"3600 * {part(12, 2, f'{end} > 15')} + 60 * {part(15, 2, f'{end} > 15')} "
            f"+ {seconds} - ({offset})"
        )
        # Years are counted from March, so that a leap day comes last.
        early = f"CASE WHEN {part(6, 2)} < 3 THEN 1 ELSE 0 END"
        year, month = (
            self.let(f"{part(1, 4)} - {early}"),
            self.let(f"{part(6, 2)} - 3 + 12 * {early}"),
        )
        day = self.let(part(9, 2, f"{end} > 9", 1))
        leaps = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
        days = f"365 * {year} + {leaps} + FLOOR((153 * {month} + 2) / 5) + {day} - 719469"
        return self.let(f"86400 * ({days}) + {clock}")


def _products(names: list[str], weights: Iterable[float]) -> list[str]:
    return [f"{name} * {literal(weight)}" for name, weight in zip(names, weights) if weight]
