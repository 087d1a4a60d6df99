"""The results folder, which the runner writes and the report reads."""

from typing import Any

Record = dict[str, Any]  # a job's line, as `stored` defines it
