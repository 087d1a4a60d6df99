import hashlib
import io
import json
import shutil
import ssl
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nsvn_cli import NSVNError
from nsvn_cli.datasets import cache, catalogue, download
from nsvn_cli.datasets.images import histogram, read_image_folder
from nsvn_cli.tables.load import read_dataset
from nsvn_cli.tables.raw import ReadOptions

MEMBER = "breast-cancer-wisconsin.data"
ROWS = files("nsvn_cli.data").joinpath("breast-cancer.csv").read_text().split()[1:]
# As UCI has it: an id column, numbers for labels, and rows with gaps.
AS_UCI = "".join(f"{1000 + i},{row}\n" for i, row in enumerate([*ROWS, "1,1,1,1,1,?,1,1,1,2"]))
AS_UCI = AS_UCI.replace("benign", "2").replace("malignant", "4").encode()


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("wdbc.data", "1,2\n")
        archive.writestr(MEMBER, AS_UCI)
    return stream.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/silent":
            return time.sleep(1)
        status, body = {
            "/zip": (200, zipped()),
            "/502": (502, b""),
            "/404": (404, b""),
            "/flaky": (503 if len(self.server.asked) < 3 else 200, AS_UCI),
            "/busy": (429 if len(self.server.asked) < 2 else 200, AS_UCI),
            "/html": (200, b"<html><body>Down for maintenance</body></html>"),
            "/altered": (200, AS_UCI.replace(b",5,", b",6,", 1)),
        }.get(self.path, (200, AS_UCI))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", "3600")
        self.end_headers()
        self.wfile.write(body[:5000] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def change(monkeypatch):
    def change_entry(name, **changes):
        monkeypatch.setitem(catalogue.entries(), name, replace(catalogue.entry(name), **changes))

    return change_entry


@pytest.fixture
def serve(monkeypatch, change):
    """Point breast cancer's addresses at a server on loopback."""
    monkeypatch.delenv("NSVN_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "TIMEOUT", 0.5)
    monkeypatch.setattr(download, "PAUSE", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []

        def start(*paths, tls=None):
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            base = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
            change("breast-cancer", files={MEMBER: [base + path for path in paths]})
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            return server.asked

        yield start
        server.shutdown()


def assert_only_verified_data_is_kept():
    item = catalogue.entry("breast-cancer")
    assert list(Path("cache").iterdir()) == [Path("cache", item.cached.name)]
    assert cache.load(item).fingerprint() == item.fingerprint


@pytest.mark.parametrize("path", ["/zip", "/plain", "/flaky"])
def test_a_download_is_verified_and_happens_once(nsvn, serve, path):
    asked = serve(path)
    assert "downloaded from" in nsvn("fetch", "breast-cancer").stderr
    assert_only_verified_data_is_kept()
    asked.clear()
    assert "already fetched" in nsvn("fetch", "breast-cancer").stderr
    assert not asked


@pytest.mark.parametrize("fault", ["/502", "/404", "/html", "/cut", "/silent", "/altered"])
def test_after_a_fault_the_next_source_is_tried(nsvn, serve, fault):
    serve(fault, "/plain")
    first, second = nsvn("fetch", "breast-cancer").stderr.splitlines()
    assert f"{fault}: " in first
    assert second.endswith("/plain")
    assert_only_verified_data_is_kept()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_bad_certificate_leads_to_the_bundled_copy(nsvn, serve):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(command.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    asked = serve("/plain", tls=tls)
    said = nsvn("fetch", "breast-cancer").stderr
    assert "certificate" in said and "bundled copy is used" in said and not asked
    assert_only_verified_data_is_kept()


def test_retry_after_is_honoured_within_a_limit(nsvn, serve, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    serve("/busy")
    assert "downloaded from" in nsvn("fetch", "breast-cancer").stderr
    assert max(waits) == download.LONGEST_PAUSE


def test_a_stale_certificate_bundle_leads_to_the_bundled_copy(nsvn, serve, change, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "gone.pem")
    serve("/plain")
    (url,) = catalogue.entry("breast-cancer").files[MEMBER]
    change("breast-cancer", files={MEMBER: [url.replace("http:", "https:")]})
    said = nsvn("fetch", "breast-cancer").stderr
    assert "gone.pem" in said and "bundled copy is used" in said


def test_offline_asks_no_server(nsvn, serve):
    asked = serve("/plain")
    assert "offline, so the bundled copy" in nsvn("fetch", "breast-cancer", "--offline").stderr
    assert not asked


def test_two_processes_fill_the_cache_at_once():
    command = [sys.executable, "-m", "nsvn_cli", "fetch", "breast-cancer"]
    assert [p.wait() for p in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert_only_verified_data_is_kept()


def test_a_damaged_cache_is_named_and_mended(nsvn):
    nsvn("fetch", "breast-cancer")
    catalogue.entry("breast-cancer").cached.write_bytes(b"PK\x03\x04 junk")
    assert "damaged" in nsvn("run", "table1.yaml", status=1).stderr
    nsvn("fetch", "breast-cancer")
    assert_only_verified_data_is_kept()


def test_list_shows_state_and_credit(nsvn):
    nsvn("fetch", "ionosphere")
    shown = nsvn("fetch", "--list").stdout
    for text in ("ionosphere: fetched", "breast-cancer: bundled", "corel: not fetched", "Wolberg"):
        assert text in shown


def table1_row(nsvn, name):
    nsvn("run", "table1.yaml", "--only", name, "--set", "repeats=1")
    rows = json.loads(nsvn("report", "--format", "json").stdout)["rows"]
    return next(row for row in rows if row["dataset"] == name)


def test_the_diabetes_row_takes_a_users_copy_and_else_the_stand_in(nsvn, change):
    assert "cannot be downloaded" in nsvn("fetch", "diabetes", status=1).stderr
    stand_in = table1_row(nsvn, "diabetes")
    assert stand_in["stand_in"] and stand_in["reproduces_paper"] is None

    X = np.random.default_rng(0).normal(size=(768, 8))
    np.savetxt("made-up.csv", np.column_stack([X, X[:, 0] > 0]), "%g", ",")
    assert "fingerprint" in nsvn("fetch", "diabetes", "--from", "made-up.csv", status=1).stderr
    change("diabetes", fingerprint=read_dataset(Path("made-up.csv"), ReadOptions()).fingerprint())
    nsvn("fetch", "diabetes", "--from", "made-up.csv")
    own = table1_row(nsvn, "diabetes")
    assert not own["stand_in"] and own["paper"]["n_support"] == 123
    assert own["test_error"]["mean"] < 0.1


def picture(colour, mode="RGB", form="PNG"):
    stream = io.BytesIO()
    Image.new("RGB", (4, 4), colour).convert(mode).save(stream, form)
    return stream.getvalue()


def test_corel_runs_once_its_archive_is_given(nsvn, change):
    assert table1_row(nsvn, "corel")["status"] == "not run"
    assert "nsvn fetch corel" in nsvn("report").stdout
    images = [picture((n % 97, 250 * (n // 100 in (1, 5, 6, 7, 8)), n % 251)) for n in range(1000)]
    with tarfile.open("images.tar", "w") as tar:
        for n, data in enumerate(images):
            member = tarfile.TarInfo(f"../escaped/{n}.png")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    change("corel", fingerprint=hashlib.sha256(b"".join(images)).hexdigest())
    nsvn("fetch", "corel", "--from", "images.tar")
    assert not Path("escaped").exists() and not Path("../escaped").exists()
    assert cache.load(catalogue.entry("corel")).table.values.shape == (900, 343)
    row = table1_row(nsvn, "corel")
    assert row["stand_in"] and row["test_error"]["mean"] < 0.05


@pytest.mark.parametrize(
    ("mode", "form"), [("L", "PNG"), ("P", "GIF"), ("RGBA", "PNG"), ("CMYK", "TIFF")]
)
def test_every_image_mode_gives_the_same_histogram(mode, form):
    expected = histogram("", picture((102, 102, 102)))
    assert expected.sum() == pytest.approx(1) and expected.argmax() == 2 * 49 + 2 * 7 + 2
    np.testing.assert_allclose(histogram("", picture((102, 102, 102), mode, form)), expected)


def test_a_folder_per_class_and_an_unreadable_file():
    for colour in ("red", "blue"):
        Path("photos", colour).mkdir(parents=True)
        Path("photos", colour, "a.png").write_bytes(picture(colour))
    Path("photos/red/.DS_Store").write_bytes(b"x")
    assert read_image_folder(Path("photos")).classes == ["blue", "red"]
    Path("photos/red/b.jpg").write_bytes(b"not a picture")
    with pytest.raises(NSVNError, match=r"red/b\.jpg"):
        read_image_folder(Path("photos"))
