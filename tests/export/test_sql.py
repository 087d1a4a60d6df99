"""The SELECT, against `Network`, in three engines."""

import csv
import glob
import io
import os
import re
import sqlite3
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from nsvn_cli import NSVNError, NSVNRegressor, save_model
from nsvn_cli.predictor.export.program import lowered
from nsvn_cli.predictor.export.sql import to_sql

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
TYPES = {"number": "DOUBLE PRECISION", "category": "TEXT", "date": "TIMESTAMP"}


@pytest.fixture(scope="module")
def postgres(tool):
    """A server of our own, on a socket in its own folder."""
    path = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])
    initdb, control, psql = (tool(name, path) for name in ("initdb", "pg_ctl", "psql"))
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777 if user else 0o700)

        def server(*command):
            subprocess.run(
                [*command, "-D", f"{folder}/data"],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        def execute(*statements):
            options = [
                "-X",
                "-q",
                "--csv",
                "-t",
                "-v",
                "ON_ERROR_STOP=1",
                "-h",
                folder,
                "-U",
                "nsvn",
                "postgres",
            ]
            done = subprocess.run(
                [psql, *options], input=";\n".join(statements).encode(), capture_output=True
            )
            assert done.returncode == 0, done.stderr.decode()[:2000]
            return list(csv.reader(io.StringIO(done.stdout.decode())))

        server(initdb, "--no-sync", "-U", "nsvn", "-A", "trust", "-E", "UTF8", "--locale", "C")
        server(control, "start", "-w", "-o", f"-k {folder} -c listen_addresses=''")
        yield execute
        server(control, "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")

    def execute(*statements):
        connection = {"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")
        return [connection.execute(own).fetchall() for own in statements][-1]

    return execute


def quoted(text, mark):
    return mark + text.replace(mark, 2 * mark) + mark


def scored(engine, program, rows, types=TYPES, proba=False):
    """The query's own columns, in the order of the rows."""
    kinds = ", ".join(f"{quoted(c.name, chr(34))} {types[c.kind]}" for c in program.columns)
    values = (
        f"({number}, {', '.join('NULL' if pd.isna(x) else quoted(str(x), chr(39)) for x in row)})"
        for number, row in enumerate(rows.itertuples(index=False))
    )
    found = engine(
        f'CREATE TEMPORARY TABLE "my ""rows""" (id INTEGER, {kinds})',
        f'INSERT INTO "my ""rows""" VALUES {", ".join(values)}',
        to_sql(program, 'my "rows"', proba),
    )
    return [row[1 + len(program.columns) :] for row in sorted(found, key=lambda row: int(row[0]))]


def test_it_agrees(cases, engine):
    for case in cases:
        classes = case.predictor.classes
        rows = scored(engine, case.program, case.rows, proba=classes is not None)
        labels = [] if classes is None else np.array([row[0] for row in rows]).astype(classes.dtype)
        case.check(labels, [row[classes is not None :] for row in rows], 1e-6)


def test_dates_in_any_zone_and_gaps_as_an_import_leaves_them(cases, engine):
    case, dated = cases[1], "-- z"
    rows = case.rows[:6].astype(object)
    rows[dated] = [
        "1969-12-31T23:30:00.5Z",
        "1970-03-01 01:15:00+05:30",
        "1970-03-01 21:15-03",
        "1970-02",
        "1969-06-01",
        "NA",
    ]
    rows.iloc[:, 0] = ["", "NA", "NaN", " 0.5 ", "1e300", "-1e300"]
    found = scored(engine, case.program, rows, dict.fromkeys(TYPES, "TEXT"))
    np.testing.assert_allclose(
        np.array(found, float)[:, 0], case.predictor.predict(rows), atol=1e-6
    )
    assert scored(
        engine, case.program, rows[:1].assign(**{dated: "3/4/1970"}), dict.fromkeys(TYPES, "TEXT")
    )[0][0] in (None, "")


@pytest.fixture(scope="module")
def wide():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1700, 350))).add_prefix("x")
    return X, NSVNRegressor(2, kernel="rbf", supports="random", learn="weights").fit(
        X[:20], X.x0[:20]
    )


def test_many_columns_or_many_supports_pass_no_limit_or_are_refused(engine, wide):
    X, model = wide
    found = scored(engine, lowered(model.predictor_), X[:2])
    np.testing.assert_allclose(np.array(found, float)[:, 0], model.predict(X[:2]), atol=1e-9)
    narrow = (
        NSVNRegressor(2, kernel="rbf", supports="random", learn="weights")
        .fit(X[["x0"]], X.x1)
        .predictor_
    )

    def with_supports(m):
        return replace(
            narrow,
            network=replace(
                narrow.network, supports=X[["x1"]][:m].to_numpy(), alpha=X[["x2"]][:m].to_numpy()
            ),
        )

    found = scored(engine, lowered(with_supports(1100)), X[["x0"]][:2])
    np.testing.assert_allclose(
        np.array(found, float)[:, 0], with_supports(1100).predict(X[:2]), atol=1e-9
    )
    with pytest.raises(NSVNError, match="over 1,600 columns"):
        to_sql(lowered(with_supports(1700)), "t", False)


def test_postgres_does_not_compile_it_for_a_small_table(postgres, cases):
    program = cases[0].program
    columns = ", ".join(f"n AS {quoted(own.name, chr(34))}" for own in program.columns)
    table = f"CREATE TEMPORARY TABLE t AS SELECT {columns} FROM generate_series(1, 50000) AS n"
    plan = postgres(table, "ANALYZE t", "EXPLAIN " + to_sql(program, "t", False))
    assert float(re.search(r"cost=[\d.]+?\.\.([\d.]+)", plan[0][0])[1]) < 100_000  # jit_above_cost


def test_the_command(nsvn, cases):
    save_model(cases[0].predictor, "m.nsvn")
    nsvn("export", "m.nsvn", "--out", "m.sql", "--table", "main.customers")
    cases[0].rows.assign(extra=1).to_sql("customers", connection := sqlite3.connect(":memory:"))
    found = pd.read_sql(Path("m.sql").read_text("utf-8"), connection)
    assert list(found) == ["index", *cases[0].rows, "extra", "prediction"]
    assert found.prediction.tolist() == cases[0].predictor.predict(cases[0].rows).tolist()
