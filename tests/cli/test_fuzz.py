"""Whatever we parse ourselves ends in a result or a clear message, never in a traceback.

For a long search: pytest tests/cli/test_fuzz.py --hypothesis-profile long
"""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from nsvn_cli import NSVNError
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.load import read_dataset
from nsvn_cli.tables.raw import ReadOptions

TESTS = Path(__file__).parent.parent
MODEL = TESTS / "predictor" / "format-1" / "churn.nsvn"
MODELS = sorted(TESTS.glob("predictor/format-2/*.nsvn"))
RESULTS = sorted(TESTS.glob("runner/results-format-*"))
ROWS = TESTS / "predictor" / "format-2" / "expected.csv"

WORDS = [
    "",
    "a",
    "1",
    "-1",
    "0",
    "0.5",
    "1e999",
    "1e300",
    "nan",
    "auto",
    "rbf",
    "mlp",
    "svm",
    "a.b",
    "é",
    "\0",
    "true",
]
PIECES = [*WORDS, *",;\t \n\r\"'|:{}[]?%#.&*-", "@data", "1,5", "9" * 30, "\ufeff", "²", "٣"]
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 2, 10**30, 0.5, 1e300, *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*WORDS, "name"]), inner, max_size=2)
    ),
    max_leaves=4,
)
TABLES = [
    'age,spend,plan,joined,left\n30,1.5,basic,17,yes\n40,,"plus",18,no\n50,2,basic,19,no\n',
    "age;spend;plan;joined\n30;1,5;basic;1.700\n40;2;plus;18\n",
    "1 2 3 a\n4 5 6 b\n7 8 9 a\n",
    "+1 1:0.5 3:2\n-1 2:1 # note\n",
    '{"age": 30, "plan": "a", "day": "2024-03-15"}\n{"age": null, "plan": [1], "left": true}\n',
    "day,at,left\n15/03/2024,14:30,a\n1 Mar 24,2:30 PM,b\n2024-03-15T10:00:00+02:00,,a\n",
    "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n{0 2,1 b}\n",
]
EXPERIMENT = {
    "title": "t",
    "seed": 1,
    "repeats": 1,
    "metric": "error",
    "keep": ["models"],
    "datasets": {
        "d": {
            "path": "d.csv",
            "target": "left",
            "split": [0.5, 0.25, 0.25],
            "group": None,
            "normal": None,
            "columns": {"age": "number"},
            "delimiter": ",",
            "encoding": "utf-8",
            "set": {"methods.a.params.C": 2},
        },
        "e": {"path": "d.csv", "folds": 2, "train_rows": 9, "sweep": {"label_noise": [0, 0.1]}},
    },
    "methods": {
        "a": {
            "model": "svm",
            "params": {"kernel": {"name": "rbf", "width": 1}, "class_weight": None},
            "sweep": {"C": [1]},
        },
        "b": {
            "model": "nsvn",
            "inherit": {"kernel": "a"},
            "params": {
                "m": 3,
                "loss": "doom2",
                "learn": "weights",
                "supports": "random",
                "class_weight": None,
            },
        },
        "c": {"model": ["sklearn.svm.SVC"], "params": {"C": 1}, "datasets": ["d"]},
    },
    "paper": {"d": {"a": {"test_error": 0.1}}},
}


@st.composite
def edited(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.integers(0, 6)) :]
    return text


def places(data, place=()):
    if place:
        yield place
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(min(len(data), 2)):
            yield from places(data[key], (*place, key))


@st.composite
def altered(draw, data):
    """JSON text of `data` with one value replaced or removed."""
    node = data = json.loads(json.dumps(data))
    *path, last = draw(st.sampled_from(list(places(data))))
    for key in path:
        node = node[key]
    if draw(st.integers(0, 5)):
        node[last] = draw(VALUES)
    else:
        del node[last]
    return json.dumps(data)


@given(data=st.data())
def test_tables(nsvn, data):
    text = data.draw(edited(data.draw(st.sampled_from(TABLES))))
    content = text.encode(data.draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace")
    with suppress(NSVNError):
        table = read_dataset(content, ReadOptions()).table
        assert len(Encoder.learn(table, True, len(table))(table)) == len(table)
    assert nsvn("predict", MODEL, "-", input=content, status=None).exit_code in (0, 1)


@given(data=st.data())
def test_experiment_files(nsvn, churn, data):
    churn[:40].to_csv("d.csv", index=False)
    text = data.draw(altered(EXPERIMENT) | edited(json.dumps(EXPERIMENT, indent=1)))
    Path("e.yaml").write_text(text, "utf-8")
    assert nsvn("run", "e.yaml", "--dry-run", status=None).exit_code in (0, 1)


@given(data=st.data())
def test_objects_and_matrices(nsvn, data):
    Path("own.py").write_text("def alike(A, B): return [[float(a == b) for b in B] for a in A]")
    files = {
        "K.csv": ",a,b,c,d\na,1,0,.5,0\nb,0,1,0,2\nc,1,0,1,0\nd,0,1,0,1\n",
        "d.jsonl": "".join(f'{{"x": [{i}, "é"], "y": "{"ab"[i % 2]}"}}\n' for i in range(4)),
    }
    source, kernel = data.draw(
        st.sampled_from([("matrix: K.csv", "precomputed"), ("objects: x", "own.alike")])
    )
    files["e.yaml"] = f"""
        datasets: {{d: {{path: d.jsonl, {source}, split: [2, 0, 2]}}}}
        methods: {{a: {{model: nsvn, params: {{kernel: {kernel}}}}}}}
    """
    changed = data.draw(st.sampled_from(list(files)))
    for name, text in files.items():
        Path(name).write_text(data.draw(edited(text)) if name == changed else text, "utf-8")
    assert nsvn("run", "e.yaml", "--dry-run", status=None).exit_code in (0, 1)
    Path("new.yaml").unlink(missing_ok=True)
    assert nsvn("init", "new", "--data", changed, status=None).exit_code in (0, 1)


@given(data=st.data())
def test_set(nsvn, churn, data):
    churn[:12].to_csv("d.csv", index=False)
    Path("e.yaml").write_text(json.dumps(EXPERIMENT))
    own = [
        "m",
        "kernel",
        "kernel.name",
        "kernel.rank",
        "loss",
        "draws",
        "learn",
        "supports",
        "seed",
        "class_weight",
    ]
    keys = {
        "run e.yaml --dry-run": [".".join(map(str, place)) for place in places(EXPERIMENT)],
        "train d.csv": [*own, "weight_decay", *ReadOptions.__annotations__],
        f"predict {MODEL.name} d.csv": list(ReadOptions.__annotations__),
    }
    shutil.copy(MODEL, ".")
    command = data.draw(st.sampled_from(list(keys)))
    key = data.draw(st.sampled_from(keys[command]))
    value = data.draw(VALUES.map(json.dumps) | st.sampled_from(PIECES))
    assignment = data.draw(st.just(f"{key}={value}") | edited(f"{key}={value}"))
    assert nsvn(*command.split(), f"--set={assignment}", status=None).exit_code in (0, 1, 2)


@given(data=st.data())
def test_model_files(nsvn, data):
    model = data.draw(st.sampled_from([MODEL, *MODELS]))
    if data.draw(st.integers(0, 3)):
        part = data.draw(st.sampled_from(["model.json", "card.json"]))
        with zipfile.ZipFile(model) as old, zipfile.ZipFile("m", "w") as new:
            for name in old.namelist():
                own = old.read(name)
                new.writestr(name, data.draw(altered(json.loads(own))) if name == part else own)
    else:
        content = bytearray(model.read_bytes())
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        Path("m").write_bytes(content)
    rows = TABLES[0] if model == MODEL else ROWS.read_text()
    uses = ["predict m - --proba", "predict m - --why", "evaluate m -", "inspect m"]
    use = data.draw(
        st.sampled_from([*uses, "inspect m --format json"] * 6 + ["inspect m --out m.html"])
    )
    assert nsvn(*use.split(), input=rows, status=None).exit_code in (0, 1)
    target = data.draw(st.sampled_from(["m.onnx", "m.h", "m.sql"]))
    assert nsvn("export", "m", "--out", target, status=None).exit_code in (0, 1)


@given(data=st.data())
def test_results_folders(nsvn, data):
    shutil.copytree(data.draw(st.sampled_from(RESULTS)), "r", dirs_exist_ok=True)
    path = Path("r", data.draw(st.sampled_from(["run.json", "jobs.jsonl"])))
    parts = [path.read_text()] if path.suffix == ".json" else path.read_text().splitlines()
    parts[-1] = data.draw(altered(json.loads(parts[-1])) | edited(parts[-1]))
    path.write_text("\n".join(parts) + "\n", "utf-8")
    form = data.draw(st.sampled_from(["table", "markdown", "latex", "csv", "json"] * 6 + ["html"]))
    assert nsvn("report", "r", "--format", form, "--times", status=None).exit_code in (0, 1)
