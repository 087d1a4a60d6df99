"""LIBSVM's sparse text. A column is named by its index as typed, which fixes the index base."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsvn_cli.errors import NSVNError
from nsvn_cli.tables.limits import within
from nsvn_cli.tables.raw import Block, RawTable, to_arrow, to_numpy
from nsvn_cli.tables.readers.text import head

LABEL = "label"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_LINE = rf"^([^\s:,;]+)?(\s+qid:\d+)?((^|\s+)\d{{1,9}}:{_NUMBER})*$"


def is_libsvm(text: bytes) -> bool:
    lines = [line.split("#")[0].split() for line in head(text, 50).decode().split("\n")]
    pairs = [words[1:] for words in lines if len(words) > 1]
    valid = sum(all(re.fullmatch(r"(\d+|qid):[^:,;]+", word) for word in row) for row in pairs)
    return 2 * valid > len(pairs) and not any("," in words[0] for words in lines if words)


def read_libsvm(texts: Iterator[bytes]) -> RawTable:
    return RawTable([LABEL], lambda _: _blocks(texts), named=False, label=LABEL, sparse=True)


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
    within("columns", int(used.max(initial=0)))
    step = max(1, 2**22 // max(len(used), 1))
    for start in range(0, len(lines), step):
        cells = slice(*np.searchsorted(row, [start, start + step]))
        dense = np.zeros((len(used), min(step, len(lines) - start)))
        dense[column[cells], row[cells] - start] = value[cells]
        yield {
            LABEL: pa.chunked_array([labels[start : start + step]]),
            **dict(zip(map(str, used), dense)),
        }
