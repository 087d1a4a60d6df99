"""The report for programs and spreadsheets: JSON and CSV, with errors as fractions."""

import json
import warnings
from dataclasses import asdict
from typing import Any

from nsvn_cli.errors import NSVNWarning
from nsvn_cli.files import INERT_NOTICE, csv_text, inert
from nsvn_cli.report.cells import setting
from nsvn_cli.report.notes import footnotes
from nsvn_cli.report.ranks import ranks
from nsvn_cli.report.summary import Row, Summary


def as_json(summary: Summary) -> str:
    rows = [_fields(row, summary.view.times) for row in summary.rows]
    report = {
        "title": summary.title,
        "rows": rows,
        "ranks": (own := ranks(summary))
        and {
            "datasets": own.datasets,
            "mean_rank": own.mean_rank,
            "friedman_p": own.friedman_p,
            "pairs": list(map(asdict, own.pairs)),
        },
        "notes": footnotes(summary),
        "versions": summary.versions,
    }
    return json.dumps(report, indent=1, ensure_ascii=False) + "\n"


def as_csv(summary: Summary) -> str:
    rows = [_flat(_fields(row, summary.view.times)) for row in summary.rows]
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [names, *([row.get(name, "") for name in names] for row in rows)]
    safe = [[inert(cell) for cell in row] for row in cells]
    if safe != cells:
        warnings.warn(INERT_NOTICE, NSVNWarning, stacklevel=2)
    return csv_text(safe)


def _fields(row: Row, times: bool) -> dict[str, Any]:
    test, joined = row.spread("test"), row.spread("valid_test")
    return {
        "dataset": row.dataset["name"],
        "point": (row.dataset.get("sweep") or {}).get("point"),
        "method": row.method["name"],
        "status": row.status,
        "stand_in": bool(row.dataset["stand_in"]),
        "repeats": len(row.done),
        "metric": row.dataset["metric"],
        "test_error": None,
        "valid_test_error": None,
        f"test_{row.metric_name}": test and asdict(test),
        f"valid_test_{row.metric_name}": joined and asdict(joined),
        "test_interval": row.interval and dict(zip(("low", "high"), row.interval)),
        "n_support": None if row.n_support is None else {"median": row.n_support},
        "n_bytes": row.median("n_bytes") and {"median": row.median("n_bytes")},
        "n_calls": row.median("n_calls") and {"median": row.median("n_calls")},
        "chosen": row.chosen,
        "difference": row.difference
        and asdict(row.difference) | dict(zip(("wins", "ties", "losses"), row.outcomes)),
        "fewer_supports": row.fewer_supports,
        "paper": row.paper,
        "against_paper": row.against_paper and asdict(row.against_paper),
        "reproduces_paper": row.reproduces_paper,
        "kept": row.method.get("kept"),
        **(row.timing if times else {}),
    }


def _flat(fields: dict[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in fields.items():
        inner = (
            {f"{name}_{key}": v for key, v in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
        flat |= {
            k: repr(v) if isinstance(v, float) else setting(v)
            for k, v in inner.items()
            if v is not None
        }
    return flat
