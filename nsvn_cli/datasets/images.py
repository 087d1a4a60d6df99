"""Photographs as the paper's inputs: smoothed 7×7×7 colour histograms."""

import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from nsvn_cli.arrays import Array
from nsvn_cli.datasets.archives import members
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.tables.table import Dataset

BINS = 7
_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


def is_image(name: PurePosixPath) -> bool:
    return name.suffix.lower() in _SUFFIXES


def histogram(name: object, data: bytes) -> Array:
    """The share of the picture in each bin of colour. Transparent pixels are not part of it."""
    try:
        with Image.open(io.BytesIO(data)) as file:
            # Pillow would clip 16-bit grey to white.
            deep = file.mode.startswith("I")
            image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if deep else file
            pixels = np.asarray(image.convert("RGBA")).reshape(-1, 4)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise NSVNError(f"{name} cannot be read as an image") from error
    red, green, blue = (pixels[:, band].astype(np.uint16) * BINS >> 8 for band in range(3))
    counts = np.bincount((red * BINS + green) * BINS + blue, pixels[:, 3], BINS**3)
    smooth = gaussian_filter(counts.reshape(BINS, BINS, BINS), 0.5).ravel()
    return smooth / (smooth.sum() or 1)


def histograms(files: Iterable[tuple[PurePosixPath, bytes]]) -> dict[PurePosixPath, Array]:
    files = iter(files)
    found: dict[PurePosixPath, Array] = {}
    with ThreadPoolExecutor(4) as pool:
        while batch := dict(islice(files, 64)):
            found.update(zip(batch, pool.map(histogram, batch, batch.values())))
    return found


def read_image_folder(folder: Path) -> Dataset:
    """Each folder inside `folder` is a class."""
    with at(folder):
        found = histograms(members(folder, is_image))
    if not found:
        raise NSVNError(f"{folder} holds no images. Name a file, or a folder of class folders")
    for name in found:
        if len(name.parts) < 2:
            raise NSVNError(f"{name} has no class: put the images in one folder per class")
    return Dataset.labelled(np.array(list(found.values())), [name.parts[0] for name in found])
