"""Which spellings are one label or category."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from unicodedata import normalize

from nsvn_cli.tables.numbers import readings

# With the words that Excel writes in its commonest languages.
TRUTH = dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero"], 1)
TRUTH |= dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux", "falso"], 0)
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*|,0{1,2})?", re.ASCII)  # 01 is a code, 3.10 a version
_WORD = re.compile(r"[^\W\d_]{3}")


def is_boolean(texts: Iterable[str]) -> bool:
    """T beside N are two codes, though each could be a truth value."""
    found = {meaning(text, False) for text in texts if text}
    letters = found & set("tfyn")
    paired = letters <= set("tf") or letters <= set("yn")
    return bool(found) and paired and found <= {0, 1, *TRUTH}


def meaning(text: str, boolean: bool) -> Hashable:
    """What equal values share: a number's value, a truth value, or text in any letter case."""
    if text.isdecimal() and len(text) < 100:
        return int(text)  # exactly, however long
    if len(numbers := set(readings(text).values())) == 1:
        return numbers.pop()
    with suppress(ValueError):
        if numbers:  # 1.250 is as a program writes it
            return float(text)
    folded = _tidy(text).casefold()
    return TRUTH.get(folded, folded) if boolean else folded


def merged(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling, the commonest of those that cannot be meant apart from it."""
    texts = [text for text in counts if text]
    boolean = is_boolean(texts)
    numeric, words = all(map(readings, texts)), any(map(_WORD.search, texts))

    def one_label(group: list[str]) -> bool:
        if len(set(map(_tidy, group))) == 1 and not readings(group[0]):
            return True
        if readings(group[0]) or boolean:
            whole = all(_WHOLE.fullmatch(text) or not readings(text) for text in group)
            return whole and (numeric or boolean)
        # The case is the point of a and A, of Aa and AA, and of mW and MW.
        usual = all(
            t in (t.lower(), t.upper(), t.capitalize(), t.title()) for t in map(_tidy, group)
        )
        return words and usual and len(_tidy(group[0])) > 1

    groups = defaultdict(list)
    for text in counts:
        groups[meaning(text, boolean)].append(text)
    found: dict[str, str] = {}
    for group in groups.values():
        commonest = min(group, key=lambda text: (-counts[text], len(text), text))
        found |= dict.fromkeys(group, commonest) if one_label(group) else dict(zip(group, group))
    return found


def _tidy(text: str) -> str:
    """Without what no reader would notice: Unicode forms, kinds of space, a word's full stop."""
    text = " ".join(normalize("NFKC", text).split())
    return text[:-1] if text[-1:] == "." and text[-2:-1].isalpha() else text


def in_order(texts: Iterable[str]) -> list[str]:
    """By size if all are numbers."""
    ordered = sorted(texts)
    with suppress(ValueError):
        ordered = sorted(ordered, key=float)
    return ordered


def typed(texts: Collection[str]) -> list:
    """Labels from a text file as the truth values or numbers that they spell, if all do."""
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    if not any(re.match(r"[+-]?0\d", text) for text in texts):
        for kind, form in ((int, r"[+-]?\d{1,18}"), (float, r"[+-]?\d{1,15}(\.\d*)?")):
            if all(re.fullmatch(form, text, re.ASCII) for text in texts):
                values = list(map(kind, texts))
                return values if len(set(values)) == len(texts) else list(texts)
    return list(texts)
