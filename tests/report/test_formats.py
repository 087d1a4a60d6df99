import csv
import io
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

NAMES = [
    "a|b_c",
    "_a_ &amp; [b](c) `d`",
    "50% <b>x</b>",
    "1e3",
    "=A1",
    "$x$ \\&{}#~^ σ 日",
    "[*1*]--",
]


@pytest.fixture
def odd_names(experiment):
    methods = "".join(
        f"  '{name}': {{model: svm, sweep: {{C: [1, {i + 2}]}}}}\n" for i, name in enumerate(NAMES)
    )
    script = "<script>document.title='hacked'</script>"
    return experiment(
        f'title: "{script}"\nrepeats: 2\n'
        f"datasets: {{ionosphere: {{title: _i}}}}\nmethods:\n{methods}"
    )


def test_table1_has_the_papers_columns_and_fits_a_terminal(nsvn):
    for repeats in (1, 2):
        printed = nsvn("run", "table1.yaml", "--set", f"repeats={repeats}").stdout
        assert printed == nsvn("report").stdout
        markdown = nsvn("report", "--format", "markdown").stdout
        assert max(map(len, (printed + markdown).splitlines())) <= 100
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in markdown.splitlines()
        if line[:1] == "|"
    ]
    assert rows[0] == ["Dataset", "C", "SVs", "SVM test", "val+test", "m", "NSVN test", "val+test"]
    assert rows[3] == ["*paper*", "15", "35", "3.5", "3.5", "20", "2.8", "3.7"]
    assert [row[0] for row in rows[6:8]] == ["Diabetes (stand-in)", "*paper, other data*"]
    assert rows[11] == ["*paper, other data*", "20", "197", "12.8", "11.3", "150", "12.5", "11.3"]
    assert "\\" not in markdown and "Vincent & Bengio" in markdown
    assert "`" not in nsvn("report", "--format", "html").stdout


def test_json_is_computed_from_the_records(experiment, records):
    rows = experiment("""
        repeats: 4
        datasets: {ionosphere: }
        methods: {svm: {model: svm}, poor: {model: sklearn.dummy.DummyClassifier}}
        paper: {ionosphere: {svm: {test_error: 0.5}, poor: {test_error: 0.357}}}
    """)
    svm, poor = rows.values()
    errors = np.array([record["test"] for record in records()]).reshape(4, 2)
    assert svm["test_error"] == pytest.approx(
        {"mean": errors[:, 0].mean(), "sd": errors[:, 0].std(ddof=1)}
    )
    assert svm["n_support"]["median"] == sorted(r["n_support"] for r in records()[::2])[1]
    assert poor["difference"]["mean"] == pytest.approx(np.diff(errors).mean())
    assert poor["difference"]["significant"] and svm["reproduces_paper"] is False


def test_repeats_on_one_test_set_get_mcnemars_test(experiment):
    rows = experiment("""
        repeats: 3
        datasets: {ionosphere: {shuffle: false}}
        methods: {a: {model: svm}, b: {model: svm, params: {C: 0.3}}}
    """)
    difference = rows["ionosphere", "b"]["difference"]
    assert difference["half_width"] is None and 0 < difference["p"] <= 1


def test_names_stay_text_in_markdown(nsvn, odd_names):
    page = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(nsvn("report", "--format", "markdown").stdout)
    )
    cells = [
        "".join(cell.itertext())
        for cell in ElementTree.fromstring(f"<div>{page}</div>").iter("td")
        if not len(cell)
    ]
    assert set(NAMES) <= set(cells) and "<script>" not in page


def test_names_stay_text_in_csv(nsvn, odd_names):
    result = nsvn("report", "--format", "csv")
    methods = [row["method"] for row in csv.DictReader(io.StringIO(result.stdout))]
    assert methods == [name.replace("=", "'=") for name in NAMES]
    assert result.stderr.count("Warning") == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_alone_and_inside_a_document(nsvn, odd_names):
    nsvn("report", "--out", "alone.tex")
    nsvn("report", "--out", "plot.pdf")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{alone}"
        r"\includegraphics{plot}\typeout{REACHED}\end{document}"
    )
    for name in ("alone", "paper"):
        done = subprocess.run(["pdflatex", "-halt-on-error", name], capture_output=True, input=b"")
        assert done.returncode == 0, done.stdout[-1500:]
    assert b"REACHED" in done.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_one_table_and_one_plot_fit_a_column_of_two(nsvn, odd_names):
    nsvn("report", "--table", "comparisons", "--label", "tab:own", "--out", "table.tex")
    nsvn("report", "--width", "3.1", "--out", "plot.pdf")
    Path("paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{graphicx}\begin{document}\input{table}"
        r"\noindent\includegraphics{plot}\end{document}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull \\hbox" not in done.stdout, done.stdout[-1500:]
    assert "tab:own" in Path("paper.aux").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_is_self_contained_and_names_stay_text(nsvn, odd_names, tmp_path):
    nsvn("report", "--format", "html", "--out", "page.html")
    assert not re.findall(r'(?:src|href)="(?!#)', Path("page.html").read_text("utf-8"))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=90).stdout
    assert dom.count("<svg") == 3 and "<script" not in dom and "<b>" not in dom
    assert "<td>50% &lt;b&gt;x&lt;/b&gt;</td>" in dom


@pytest.mark.parametrize(
    ("plot", "suffix", "start"),
    [("supports", "png", b"\x89PNG"), ("sweeps", "pdf", b"%PDF"), ("differences", "svg", b"<?xml")],
)
def test_plots_are_written_by_their_suffix(nsvn, odd_names, plot, suffix, start):
    nsvn("report", "--plot", plot, "--out", f"plot.{suffix}")
    assert Path(f"plot.{suffix}").read_bytes().startswith(start)


def test_a_report_cannot_overwrite_its_results(nsvn, odd_names):
    assert "also an input" in nsvn("report", "--out", "results/e/jobs.jsonl", status=1).stderr
