"""A program as one C99 header: its constants packed as `Network.size` counts them."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan, pi
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from nsvn_cli import __version__
from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.fitting.rounding import step_for
from nsvn_cli.predictor.export.floats import LARGEST, Frame, frames
from nsvn_cli.predictor.export.program import Feature, Program
from nsvn_cli.tables.columns import Category, Date, Quantity
from nsvn_cli.tables.dates import CYCLES, DAY

_BLOCK = 16  # supports whose distances are summed side by side
_POWERS = 31  # a term's weights are integers × 2^power × the model's unit


@dataclass(frozen=True)
class Member:
    """Of the one struct of constants."""

    type: str
    name: str
    values: list[str]
    comment: str


def c_name(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    return name if name[:1].isalpha() else f"nsvn_{name}".rstrip("_")


def to_c(program: Program, name: str) -> tuple[str, list[str]]:
    """The header, and what each float of the row is."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True,
    )  # fmt: skip
    environment.filters |= {"string": _string, "braces": _braces, "remark": _remark}
    header = _Header(program, frames(program))
    text = environment.get_template("header.jinja").render(
        n=name, N=name.upper(), p=program, h=header, version=__version__, pi=pi
    )
    return text, [
        f"{column.name}: {header.meaning(j, name)}" for j, column in enumerate(program.columns)
    ]


class _Header:
    """What the template needs."""

    def __init__(self, program: Program, frames: list[Frame]) -> None:
        self.program, self.frames, bits = program, frames, program.bits
        self.double = not bits and program.single_error > 1e-3
        self.real, self.f = ("double", "") if self.double else ("float", "f")
        self.types = {
            part: f"int{bits[part]}_t" if part in bits else self.real
            for part in ("embedding", "supports", "alpha")
        }
        self.block = min(_BLOCK, len(program.centres))
        features = [term.feature for terms in (program.lines, program.curves) for term in terms]
        self.kinds = sorted(
            {(own.kind, own.cycle) for own in features}, key=lambda own: own[0] != "value"
        )
        self.cycles = sorted({own.cycle for own in features} - {""})
        self.columns = list(enumerate(program.columns))
        self.marks = sorted({
            mark for j, column in self.columns
            if column.kind == "number" and frames[j] == Frame()
            for mark in column.missing_values if abs(mark) < LARGEST
        })  # fmt: skip
        self.members = sorted(self._members(), key=lambda own: -_alignment(own.type))

    def number(self, value: float) -> str:
        if isnan(value):
            return "NAN"
        if self.double:
            return repr(float(value))
        if abs(value) > 3e38:
            raise NSVNError("a constant is too large for a float: export to ONNX or SQL")
        return f"{np.float32(value if abs(value) > 1e-37 else 0)!s}f"

    def meaning(self, j: int, name: str) -> str:
        column, origin = self.program.columns[j], self.frames[j].origin
        if isinstance(column, Category):
            return f"the code from {name}_category({j}, text)"
        if isinstance(column, Date):
            return f"the days from {name}_date({j}, seconds since 1970)"
        return (
            f"the value less {origin:.15g}, from {name}_number({j}, "
            "value), since a float cannot hold it"
            if origin
            else "the value"
        )

    def identifiers(self) -> list[str]:
        names = [
            re.sub(r"[^A-Z0-9]+", "_", own.name.upper()).strip("_")[:40]
            for own in self.program.columns
        ]
        return (
            names
            if all(names) and len(set(names)) == len(names)
            else [f"{own}_{j}".lstrip("_") for j, own in enumerate(names)]
        )

    def spellings(self) -> list[tuple[int, str, int]]:
        """Column, text and code. The helper tries each exactly, and then in any ASCII case."""
        found = []
        for j, column in self.columns:
            if isinstance(column, Category):
                seen = {
                    (text.encode().lower(), code): text for text, code in column.spellings().items()
                }
                seen |= {
                    (text.encode().lower(), code): text for code, text in enumerate(column.values)
                }
                found += [(j, text, code) for (_, code), text in seen.items() if "\0" not in text]
        return found

    def turns(self, cycle: str) -> float:
        return DAY / CYCLES[cycle][0]

    def season_starts(self) -> list[tuple[int, float]]:
        """Where each date's origin lies in the year. In the week and the day, that is at 0."""
        period = CYCLES["season"][0]
        return [
            (j, self.frames[j].origin % period / period)
            for j, own in self.columns
            if "season" in getattr(own, "cycles", ())
        ]

    def _members(self) -> Iterable[Member]:
        program, real, scale = self.program, self.real, self.program.decision.logit_scale
        largest = np.abs(program.alpha).max(initial=0)
        if (
            program.decision.classes is None
            and not self.double
            and 0 < largest < 1e-5 * abs(program.bias[0])
        ):
            raise NSVNError(
                "a float cannot hold the target finely enough: subtract "
                "its mean, or export to ONNX or SQL"
            )
        yield Member(
            real, "bias", [self.number(own * scale) for own in program.bias], "of each score"
        )
        if not len(program.centres):
            return
        steps = {"supports": self._step(program.centres, "supports"), "alpha": 1.0}
        if bits := program.bits.get("alpha"):
            steps["alpha"] = _common_step(program.alpha, bits)
        self.gain, self.width = steps["alpha"] * scale, steps["supports"] ** 2
        tables = [
            np.atleast_2d(own.weights)
            for terms in (program.lines, program.curves, program.lookups)
            for own in terms
            if own.weights is not None
        ]
        own_steps = [self._step(table, "embedding") for table in tables]
        unit = max(min(own_steps, default=1), max(own_steps, default=1) / 2**_POWERS)
        own_steps, self.unit = [max(own, unit) for own in own_steps], unit / steps["supports"]
        powers = iter([round(np.log2(own / unit)) for own in own_steps] or [0] * len(program.lines))

        def term(feature: Feature, knots: int) -> list[str]:
            kind = self.kinds.index((feature.kind, feature.cycle))
            return [str(feature.column), str(knots << 9 | kind << 5 | next(powers))]

        terms, numbers = list[str](), list[float]()
        for line in program.lines:
            frame, fill = self._frame(line.feature)
            low, high = np.clip([frame(line.low), frame(line.high)], -LARGEST, LARGEST)
            numbers += [
                fill,
                low,
                high,
                frame(line.centre),
                line.factor * frame.unit,
                line.height,
                line.shift,
            ]
            terms += term(line.feature, 0)
        for curve in program.curves:
            frame, fill = self._frame(curve.feature)
            numbers += [fill, *map(frame, curve.knots)]
            terms += term(curve.feature, len(curve.knots))
        kept = [own.weights.any(axis=1) for own in program.lookups]
        for lookup in program.lookups:
            gap = program.columns[lookup.column].value("")
            levels = len(lookup.weights)
            terms += map(
                str, (lookup.column, levels, int(gap) if gap >= 0 else levels, next(powers))
            )

        rows = [own / step for own, step in zip(tables, own_steps)]
        first = len(rows) - len(kept)
        rows[first:] = [own[used] for own, used in zip(rows[first:], kept)]
        members = [
            Member(
                real,
                "numbers",
                list(map(self.number, numbers)),
                "for each term: the fill of a gap, then its scaling or its knots",
            ),
            Member(
                "uint16_t",
                "terms",
                terms,
                "the column, then knots << 9 | kind << 5 | power; or levels, the gap's, power",
            ),
            Member(
                "uint8_t",
                "kept",
                [str(byte) for own in kept for byte in np.packbits(own, bitorder="little")],
                "a bit for each level that has weights",
            ),
            self._weights(
                "embedding",
                "weights",
                np.vstack(rows) if rows else np.zeros(0),
                "a row for each line, knot and kept level",
            ),
            self._weights(
                "supports",
                "centres",
                program.centres.T / steps["supports"],
                "a row for each dimension",
            ),
            self._weights(
                "alpha", "alpha", program.alpha / steps["alpha"], "a row for each support"
            ),
        ]
        yield from (own for own in members if own.values)

    def _frame(self, feature: Feature) -> tuple[Frame, float]:
        """Of a feature's values; and its column's fill, or the level that it asks about."""
        column, frame = self.program.columns[feature.column], self.frames[feature.column]
        if isinstance(column, Quantity):
            return frame if feature.kind == "value" else Frame(), frame(column.fill)
        return Frame(), feature.level + 0.5 * (column.value("") == feature.level)

    def _step(self, values: Array, part: str) -> float:
        bits = self.program.bits.get(part)
        return float(step_for(np.abs(values).max(), bits)) if bits and values.any() else 1.0

    def _weights(self, part: str, name: str, values: Array, comment: str) -> Member:
        write: Any = (lambda own: str(round(own))) if part in self.program.bits else self.number
        return Member(self.types[part], name, list(map(write, values.ravel().tolist())), comment)


def _common_step(values: Array, bits: int) -> float:
    """A regression's α is integers times a step in the target's units, which is no power of two."""
    steps = (np.abs(values).max() or 1) / np.arange(2 ** (bits - 2) - 1, 2 ** (bits - 1))
    counts = np.unique(np.abs(values))[:: max(values.size // 50, 1), None] / steps
    exact = steps[np.abs(counts - counts.round()).max(axis=0) < 1e-6]
    return float(
        min(
            exact[:50],
            key=lambda step: np.abs(values / step - (values / step).round()).max(),
            default=steps[-1],
        )
    )


def _alignment(kind: str) -> int:
    return {"double": 64, "float": 32}.get(kind) or int(re.sub(r"\D", "", kind))


def _braces(values: list[str]) -> str:
    return textwrap.fill(
        "{" + ", ".join(values) + "}",
        100,
        initial_indent=" " * 4,
        subsequent_indent=" " * 5,
        break_on_hyphens=False,
    )


def _string(text: str) -> str:
    """Any byte that could end it, or start a comment or a trigraph, is written in octal."""
    plain = re.sub(
        rb"[^\w !#%&'()+,.:;<=>^|~-]", lambda found: b"\\%03o" % found[0][0], text.encode()
    )
    return f'"{plain.decode()}"'


def _remark(text: str) -> str:
    """For a comment, where letters of any script may stay."""
    return "".join(c if c.isalnum() else _string(c)[1:-1] for c in text)
