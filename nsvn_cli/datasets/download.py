"""Filling the cache: from the publisher, from the bundled copy, or from a user's own."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from nsvn_cli.datasets.cache import store
from nsvn_cli.datasets.catalogue import Entry
from nsvn_cli.datasets.copies import bundled_copy, read_copy
from nsvn_cli.errors import NSVNError, at

TIMEOUT = 5.0  # seconds of silence
ATTEMPTS = 3
PAUSE, LONGEST_PAUSE = 0.3, 10  # seconds before another attempt; the most that Retry-After gets
MAX_BYTES = 2**28
SLOWEST = 10_000  # bytes a second, once the time-out has passed

Progress = Callable[[int, int | None], None]  # bytes so far, and in all


def fetch_from(item: Entry, path: Path) -> None:
    with at(path):
        store(item, read_copy(item, [path] * len(item.files)))


def fetch(item: Entry, offline: bool, progress: Progress, tell: Callable[[str], None]) -> str:
    """Store a verified copy, and say where it came from. `tell` hears of each failed source."""
    if not offline and item.downloadable:
        item.cached.parent.mkdir(parents=True, exist_ok=True)
        for urls in zip(*item.files.values()):
            try:
                with TemporaryDirectory(dir=item.cached.parent) as folder:
                    paths = [Path(folder, name) for name in item.files]
                    for url, path in zip(urls, paths):
                        _download(url, path, progress)
                    store(item, read_copy(item, paths))
                return f"downloaded from {urls[0]}"
            except NSVNError as error:
                tell(f"{urls[0]}: {error}")
    why = "offline" if offline else "the download failed"
    if item.bundled:
        store(item, bundled_copy(item))
        return f"{why}, so the bundled copy is used"
    why = why if item.downloadable else "it cannot be downloaded"
    raise NSVNError(f"{why}. If you have a copy, use `nsvn fetch {item.name} --from PATH`")


def _download(url: str, path: Path, progress: Progress) -> None:
    try:
        _receive(url, path, progress)
    except requests.exceptions.SSLError:
        raise NSVNError("its TLS certificate or handshake was refused") from None
    except requests.Timeout:
        raise NSVNError(f"no answer in {TIMEOUT:g} s") from None
    except requests.HTTPError as error:
        raise NSVNError(f"HTTP {getattr(error.response, 'status_code', '')}") from None
    except requests.RequestException:
        raise NSVNError("the connection failed or was cut off") from None
    except OSError as error:  # such as a REQUESTS_CA_BUNDLE that names no file
        raise NSVNError(str(error)) from None


def _receive(url: str, path: Path, progress: Progress) -> None:
    # Only a server that answers is asked again: a silent one gets no second wait.
    retry = Retry(
        connect=0, read=False, other=0, status=ATTEMPTS - 1, raise_on_status=False,
        status_forcelist=(429, 500, 502, 503, 504), backoff_factor=PAUSE,
        retry_after_max=LONGEST_PAUSE,
    )  # fmt: skip
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    with (
        session,
        session.get(url, stream=True, timeout=TIMEOUT) as response,
        path.open("wb") as file,
    ):
        response.raise_for_status()
        length, started = response.headers.get("Content-Length", ""), time.monotonic()
        for chunk in response.iter_content(2**12):
            file.write(chunk)
            progress(file.tell(), int(length) if length.isdecimal() else None)
            if file.tell() > MAX_BYTES:
                raise NSVNError("the download is far larger than the dataset")
            if time.monotonic() - started > TIMEOUT + file.tell() / SLOWEST:
                raise NSVNError("the download is too slow")
