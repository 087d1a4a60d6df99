"""The largest inputs that are read. Each lies well above what a kernel model can use."""

from nsvn_cli.errors import NSVNError

LIMITS = {
    "columns": 20_000,  # before and after categories are encoded
    "cells": 1_000_000_000,
    "classes": 1_000,
    "decompressed bytes": 4 * 2**30,
    "bytes in a line": 16 * 2**20,
}
MAX_CATEGORIES = 500  # a column's rarer ones count as unseen


def within(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise NSVNError(f"more than {LIMITS[what]:,} {what}, which is the limit")
