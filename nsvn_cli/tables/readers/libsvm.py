"""LIBSVM's sparse text. A column is named by its index as typed, which fixes the index base."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.arrow import to_arrow, to_numpy
from nsvn_cli.tables.cells import Block
from nsvn_cli.tables.dates import readings
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.raw import RawTable
from nsvn_cli.tables.readers.text import head

LABEL = "label"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_LINE = rf"^([^\s:,;]+)?(\s+qid:\d+)?((^|\s+)\d{{1,9}}:{_NUMBER})*$"


def is_libsvm(text: bytes) -> bool:
    lines = _first_lines(text)
    pairs = [words[1:] for words in lines if len(words) > 1]
    valid = sum(all(re.fullmatch(r"(\d+|qid):[^:,;]+", word) for word in row) for row in pairs)
    # A date and a time look much like a label and a pair.
    labels = all(re.fullmatch(r"[\d,]+|[^,]+", w[0]) and not _is_date(w[0]) for w in lines)
    return 2 * valid > len(pairs) and labels


def read_libsvm(first: bytes, texts: Iterator[bytes]) -> RawTable:
    lines = _first_lines(first)
    if any("," in words[0] for words in lines):
        raise NSVNError("this is a multi-label LIBSVM file, and a row can have only one label")
    numbered = all(words[1:2] == [f"0:{n}"] for n, words in enumerate(lines, 1))
    if numbered and len(lines[0]) - 2 >= len(lines) > 1:
        raise NSVNError("this LIBSVM file holds a precomputed kernel, not rows of inputs")
    return RawTable([LABEL], _blocks(texts), named=False, label=LABEL, absent=0, numbered=True)


def _is_date(word: str) -> bool:
    return not word.isdigit() and bool(readings(word))


def _first_lines(text: bytes) -> list[list[str]]:
    lines = (line.split("#")[0].split() for line in head(text, 50).decode().split("\n"))
    return [words for words in lines if words]


def _blocks(texts: Iterator[bytes]) -> Iterator[Block]:
    before = 0
    for text in texts:
        lines = to_arrow(re.sub("#.*", "", text.decode()).split("\n")[:-1])
        lines = pc.utf8_trim_whitespace(lines)
        if not (valid := to_numpy(pc.match_substring_regex(lines, _LINE))).all():
            bad = int(valid.argmin())
            start = lines[bad].as_py()[:60]
            raise NSVNError(f"line {before + bad + 1} is not 'label index:value ...': {start!r}")
        before += len(lines)
        yield from _dense(lines.filter(pc.match_substring_regex(lines, ".")))


def _dense(lines: pa.Array) -> Iterator[Block]:
    labels = pc.replace_substring_regex(pc.replace_substring_regex(lines, r"\s.*", ""), ".*:.*", "")
    words = pc.ascii_split_whitespace(lines)
    flat = pc.list_flatten(words)
    is_pair = pc.match_substring_regex(flat, r"^\d+:")
    row = to_numpy(pc.list_parent_indices(words).filter(is_pair))
    pairs = pc.list_flatten(pc.split_pattern(flat.filter(is_pair), ":"))
    index, value = to_numpy(pairs.cast(pa.float64())).reshape(-1, 2).T
    used, column = np.unique(index.astype(int), return_inverse=True)
    within("columns", len(used))
    step = max(1, 2**22 // max(len(used), 1))
    for start in range(0, len(lines), step):
        cells = slice(*np.searchsorted(row, [start, start + step]))
        dense = np.zeros((len(used), min(step, len(lines) - start)))
        dense[column[cells], row[cells] - start] = value[cells]
        yield {
            LABEL: pa.chunked_array([labels[start : start + step]]),
            **dict(zip(map(str, used), dense)),
        }
