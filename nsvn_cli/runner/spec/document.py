"""YAML as people mean it, with the line of every value, and dotted changes to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from nsvn_cli.errors import NSVNError

MAX_VALUES = 200_000  # after aliases are expanded
MAX_DEPTH = 30
MAX_BYTES = 2**20

Place = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_DOTTED_KEYS = ("sweep", "set", "inherit", "columns", "class_weight")  # their own keys have dots
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # no path, codec or output takes these
_FLOAT = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


@dataclass
class Document:
    """Of plain scalars only null, true, false and decimal numbers are typed. Keys are text."""

    name: str
    data: Any = None
    lines: dict[Place, int | None] = field(default_factory=dict)  # None marks a value from --set

    @classmethod
    def parse(cls, text: bytes | str, name: str) -> "Document":
        document = cls(name)
        if len(text) > MAX_BYTES:
            raise NSVNError(f"{name}: more than {MAX_BYTES:,} bytes, which is the limit")
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise NSVNError(f"{name}, line {line}: {error.problem}") from None
        except yaml.YAMLError as error:
            raise NSVNError(f"{name} is not UTF-8 text: {str(error).splitlines()[0]}") from None
        except (RecursionError, ValueError, OverflowError):
            raise NSVNError(f"{name} is nested too deeply, or has a bad escape") from None
        document.data = root and document._value(root, (), iter(range(MAX_VALUES)))
        return document

    def set(self, assignments: Iterable[str]) -> None:
        """Apply --set's KEY=VALUE."""
        for assignment in assignments:
            key, equals, text = assignment.partition("=")
            if not (key and equals) or _NOT_TEXT.search(assignment):
                raise NSVNError(f"--set takes KEY=VALUE, not {assignment!r}")
            structured = text.lstrip().startswith(("[", "{", '"', "'"))
            value = Document.parse(text, f"--set {key}").data if structured else scalar(text)
            self.data, place = assigned(self.data, key, value)
            self.lines = {p: line for p, line in self.lines.items() if p[: len(place)] != place}
            self.lines[place] = None

    def where(self, place: Place) -> str:
        """A place for a message: the file, the line and the keys."""
        known = next((place[:n] for n in range(len(place), 0, -1) if place[:n] in self.lines), ())
        keys = ".".join(map(str, place))
        if not known:
            return f"{self.name}: {keys}" if keys else self.name
        return (
            f"{self.name}, line {self.lines[known]}: {keys}"
            if self.lines[known]
            else f"--set {keys}"
        )

    def _value(self, node: yaml.Node, place: Place, budget: Any) -> Any:
        if next(budget, None) is None or len(place) > MAX_DEPTH:
            raise NSVNError(
                f"{self.name} expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            )
        if isinstance(node, yaml.ScalarNode):
            if _NOT_TEXT.search(node.value):
                raise NSVNError(f"{self.where(place)}: {node.value!r} is not valid text")
            return node.value if node.style else scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, i), budget) for i, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode) or _NOT_TEXT.search(key.value):
                raise NSVNError(f"{self.name}, line {line}: a key must be plain text")
            if key.value in mapping:
                raise NSVNError(f"{self.name}, line {line}: the key {key.value!r} is repeated")
            self.lines[*place, key.value] = line
            mapping[key.value] = self._value(value, (*place, key.value), budget)
        merged = mapping.pop("<<", {})
        if not isinstance(merged, dict):
            raise NSVNError(f"{self.where((*place, '<<'))}: only one mapping can be merged")
        return merged | mapping


def scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) and abs(float(text)) < 1e308 else text


def assigned(data: Any, key: str, value: Any) -> tuple[Any, Place]:
    """A copy of `data` with the dotted key set, and the keys that led there.

    A key that is there already matches whole, dots and all. A name gains options by becoming
    {"name": name}, so that `kernel.width` can refine `kernel: rbf`.
    """
    if isinstance(data, str):
        data = {"name": data}
    if not isinstance(data, dict | None) or key.count(".") > MAX_DEPTH:
        raise NSVNError(f"cannot set {key!r} inside {data!r}")
    data = data or {}
    known = [name for name in data if key == name or key.startswith(name + ".")]
    head = max(known, key=len, default=key.partition(".")[0])
    if head == key:
        return data | {key: value}, (key,)
    rest = key[len(head) + 1 :]
    if head in _DOTTED_KEYS and isinstance(data.get(head, {}), dict):
        return data | {head: data.get(head, {}) | {rest: value}}, (head, rest)
    inner, place = assigned(data.get(head), rest, value)
    return data | {head: inner}, (head, *place)
