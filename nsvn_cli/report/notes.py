"""The footnotes: stand-ins, departures, and whatever limits the trust in a row."""

import re
from collections import Counter
from collections.abc import Callable

from nsvn_cli.errors import listing
from nsvn_cli.report.cells import setting
from nsvn_cli.report.summary import Summary


def footnotes(summary: Summary) -> list[str]:
    notes: list[str] = []
    edges: dict[str, list[str]] = {}
    for row in () if summary.view.table else summary.rows:
        dataset, method = row.dataset["title"], row.method["title"]
        if row.dataset["skipped"]:
            notes.append(f"{dataset} was not run: {row.dataset['skipped']}.")
            continue
        if row.dataset["stand_in"]:
            notes.append(
                f"{dataset} is a stand-in, so the paper's figures get "
                f"no verdict: {row.dataset['stand_in']}"
            )
        if row.method["note"]:
            notes.append(f"{method}: {row.method['note']}")
        if row.status != "ok":
            done = f"{len(row.done)} of {row.dataset['repeats']} splits done"
            failure = f"; {len(row.failed)} failed: {row.failed[0]['error']}" if row.failed else "."
            notes.append(f"{dataset}, {method}: partial, {done}{failure}")
        warned = Counter(text for record in row.done.values() for text in record["warnings"])
        notes += [
            f"{dataset}, {method}, in {n} of {len(row.done)} splits: {text}"
            for text, n in warned.most_common(2)
        ]
        for name, end in row.edges.items():
            edges.setdefault(f"{method} {name} = {setting(end)}", []).append(dataset)
    if edges:
        found = "; ".join(f"{edge} ({listing(datasets)})" for edge, datasets in edges.items())
        notes.append(f"Most splits chose the edge of a grid: {found}.")
    return list(dict.fromkeys(notes))


def code_marked(note: str, escape: Callable[[str], str], code: str) -> str:
    """Escaped, with any `command` set in the template `code`."""
    parts = map(escape, re.split(r"`([\w .=-]+)`", note))
    return "".join(code % part if i % 2 else part for i, part in enumerate(parts))
