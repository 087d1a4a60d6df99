"""The spellings of a number, and of a gap among numbers."""

import re

#: What programs write for a gap. pandas reads each as one, wherever it stands.
PROGRAM_GAPS = frozenset(["NA", "N/A", "n/a", "NaN", "nan", "-nan", "<NA>", "#N/A", "NULL", "null"])
#: Among numbers and dates, all of these are gaps. Among text "NA" may be a country.
GAPS = PROGRAM_GAPS | {
    "", "?", "na", "N/a", "n.a.", "NAN", "NaT", "Null", "None", "none", "\\N",
    "-", "--", "–", "—", ".",
}  # fmt: skip
TWO_WAYS = "can be read two ways. Set 'decimal' to '.' or ','"

_ORNAMENT = re.compile("[$€£¥\u00a0\u202f'’ ]")  # currency signs, and marks that only group digits
_SPACED = re.compile(r"\d[ \xa0\u202f](\d{1,2}|\d{4,})(\D|$)")  # "1 2" is not twelve
_ACCOUNTING = re.compile(r"\((.*)\)|(.*\d)-")  # a negative in brackets, or with its sign last
_BARE = re.compile(r"[+-]?(\d+|inf(inity)?)", re.ASCII | re.IGNORECASE)
_WITH = {
    mark: re.compile(rf"[+-]?({digits})([eE][+-]?\d+)?", re.ASCII)
    for mark, digits in {
        ".": r"(\d+|[1-9]\d{0,2}(,\d{2})*(,\d{3})+)(\.\d*)?|\.\d+",
        ",": r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+",
    }.items()
}
_PLAIN = {".": str.maketrans("", "", ","), ",": str.maketrans(",", ".", ".")}


def readings(text: str) -> dict[str, float]:
    """The number under each decimal mark that allows the text."""
    if _BARE.fullmatch(text):
        return dict.fromkeys(_WITH, float(text))
    if not _SPACED.search(text):
        text = _ORNAMENT.sub("", text).replace("−", "-")
    if negative := _ACCOUNTING.fullmatch(text):
        text = "-" + (negative[1] or negative[2] or "")
    bare, unit = text.removesuffix("%"), 100 if text.endswith("%") else 1
    fitting = (mark for mark, form in _WITH.items() if form.fullmatch(bare))
    return {mark: float(bare.translate(_PLAIN[mark])) / unit for mark in fitting}


def parse_number(text: str, decimal: str | None) -> float:
    """With no known mark, 1.234 is read as programs write it, and 1,234 is refused."""
    if not (found := readings(text)):
        raise ValueError("is not a number. Mend it, or list it under 'missing'")
    if decimal is None:
        if "," in text and len(set(found.values())) > 1:
            raise ValueError(TWO_WAYS)
        return next(iter(found.values()))
    if decimal not in found:
        raise ValueError(
            f"is not a number with the decimal mark {decimal!r}. Mend it, or set 'decimal'"
        )
    return found[decimal]
