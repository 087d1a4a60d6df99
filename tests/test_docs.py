"""The docs' `sh` and `python` blocks run, in order, and their links lead somewhere.

A block whose first line is a comment with a file's name is saved as that file. A `console` block
needs a network, a cluster or a long time, and is not run.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(
        r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_blocks_run(page, nsvn, churn, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    churn.to_csv("new.csv", index=False)
    if page.name in ("reports.md", "running.md"):
        nsvn("run", "table1.yaml", "--set", "repeats=2", "--only", "ionosphere")
    names = {"__name__": "docs"}
    for language, code in blocks(page):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                program, *words = shlex.split(line, comments=True)
                assert program == "nsvn"
                quick = words[0] == "run" and not Path(words[1]).exists()  # a packaged experiment
                nsvn(*words, *["--set", "repeats=1"] * quick)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
