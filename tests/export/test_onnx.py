"""ONNX, against `Network`: in onnxruntime, and in a browser by the manual's own page."""

import json
import os
import re
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from urllib.parse import unquote

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from nsvn_cli import NSVNClassifier, save_model
from nsvn_cli.predictor.export.onnx import to_onnx

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
ROOT = Path(__file__).parent.parent.parent


def feed(about, table):
    seconds = (table[about["dates"]].astype("M8[us]") - np.datetime64("1970")).to_numpy("m8[us]")
    found = {
        "numbers": table[about["numbers"]].to_numpy(float),
        "categories": table[about["categories"]].fillna("").to_numpy(object),
        "dates": seconds / np.timedelta64(1, "s"),
    }
    return {name: own for name, own in found.items() if about[name]}


def test_it_agrees(cases):
    for case in cases:
        onnx.checker.check_model(model := to_onnx(case.program), full_check=True)
        session = onnxruntime.InferenceSession(model)
        about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
        outputs = session.run(None, feed(about, case.rows))
        case.check(outputs[0].tolist(), outputs[-1], 1e-4)


def test_the_manuals_page_runs_in_a_browser(nsvn, tool):
    browser, runtime = tool("chromium"), ROOT / "node_modules"
    if not (runtime / "onnxruntime-web").exists():
        tool("onnxruntime-web (npm install --no-save onnxruntime-web)")
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "months": rng.integers(60, size=90),
            "spend": rng.lognormal(3, 2, 90),
            "plan": rng.choice(["basic", "pro"], 90),
        }
    )
    model = NSVNClassifier(4, supports="random", random_state=0).fit(
        X, np.where(X.months + X.spend > 45, "yes", "no")
    )
    save_model(model, "churn.nsvn")
    nsvn("export", "churn.nsvn", "--out", "churn.onnx")
    page = re.search(
        r"```html\n(.*?)```", (ROOT / "docs/exports.md").read_text("utf-8"), re.DOTALL
    )[1]
    report = (
        "<script>console.log = (...own) => fetch('/said?' + own.join(' "
        "')); onerror = console.log</script>"
    )
    Path("index.html").write_text(report + page)
    os.symlink(runtime, "node_modules")
    said = Queue()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            if self.path.startswith("/said?"):
                said.put(unquote(self.path[6:]))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=os.getcwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = [
            "--headless",
            "--user-data-dir=profile",
            "--disable-background-networking",
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]
        with subprocess.Popen(
            [
                browser,
                *options,
                "--remote-debugging-port=0",
                f"http://127.0.0.1:{server.server_port}/",
            ],
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                label, chance = said.get(timeout=60).split(" ", 1)
            finally:
                process.terminate()
                server.shutdown()
    row = {"months": 12, "spend": 40.5, "plan": "basic"}
    assert (label, float(chance)) == (
        model.predict(row)[0],
        pytest.approx(model.predict_proba(row)[0, 1], abs=1e-4),
    )
