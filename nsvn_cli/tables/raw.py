"""What every format is read into: named columns of raw cells, block by block."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.cells import Block, height, joined
from nsvn_cli.tables.columns import Column
from nsvn_cli.tables.limits import within
from nsvn_cli.targets import Task


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user may say about a file. None leaves the matter to the reader."""

    target: int | str | None = None
    task: Task | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: list[str] = field(default_factory=list)
    columns: dict[str, Literal["number", "category", "date", "ignore"]] = field(
        default_factory=dict
    )

    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    blocks: Iterable[Block]
    named: bool = True
    label: str | None = None  # the format's own target
    declared: dict[str, Column] = field(default_factory=dict)  # what the format says of a column
    unusable: dict[str, str] = field(default_factory=dict)  # with the reason
    index: tuple[str, ...] = ()  # in the blocks, but no column unless it is asked for by name
    typed: bool = False  # whether a label that is text was meant as text
    localised: bool = False  # whether it may come from a locale that writes a thousand as 1.000
    #: If set, blocks may hold further columns, and one that a block lacks has this value there.
    absent: float | None = None
    numbered: bool = False  # whether the columns are LIBSVM's indices
    weight: str | None = None  # the format's own weights of the rows, which are in the blocks
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        within("columns", len(self.names))
        seen: set[str] = set()
        for name in self.names:
            if name in seen:
                raise NSVNError(f"two columns are named {name!r}: rename one, or set 'header'")
            seen.add(name)

    def cells(self, block: Block, name: str) -> object:
        return block[name] if name in block else np.full(height(block), self.absent, float)

    def join(self, blocks: list[Block]) -> Block:
        names = {name: None for block in blocks for name in block}
        return {name: joined([self.cells(block, name) for block in blocks]) for name in names}
