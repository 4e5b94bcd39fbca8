"""Options, checked against the fields of `Options`, and dictionaries."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from os.path import exists, realpath
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from eventmine_dsl.language.imports import is_file, path_of, read_text
from eventmine_dsl.language.names import Named
from eventmine_dsl.language.source import Phrase, Report, Source, Word
from eventmine_dsl.options import Options

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_HINTS = get_type_hints(Options)
_METADATA = {option.name: option.metadata for option in fields(Options)}

# The values of each option that is set, as they were written.
Written = dict[str, list[Word]]


def options(
    statements: list[Phrase], overrides: Sequence[str], report: Report
) -> tuple[Options, Written]:
    heads: Named = {}
    values: dict[str, Any] = {}
    written: Written = {}
    for key, words in (*statements, *_read_overrides(overrides, report)):
        if key.text not in _HINTS:
            hint = report.suggest(key.text, _HINTS) or f"the options are {', '.join(_HINTS)}"
            report.error(f"unknown option {key}", key, hint)
        elif report.claim(heads, "the option", key):
            written[key.text] = [word for word in words if word.text]
            values[key.text] = _value(key.text, words, report)
    return Options(**values), written


def _read_overrides(overrides: Sequence[str], report: Report) -> Iterator[tuple[Word, list[Word]]]:
    for override in overrides:
        source = Source(f"--set {override}", Path())
        key, equals, value = (part.strip() for part in override.partition("="))
        if not equals:
            report.error("a setting needs a value", source.at(0, 0), "write `--set KEY=VALUE`")
            continue
        parts = value.split(",") if get_origin(_HINTS.get(key)) is tuple else [value]
        yield Word("NAME", key, source), [Word("NAME", p.strip().strip('"'), source) for p in parts]


def _value(key: str, words: list[Word], report: Report) -> Any:
    hint = _HINTS[key]
    if type(None) in get_args(hint):
        if len(words) == 1 and (words[0].spells("none") or not words[0].text):
            return None
        hint = get_args(hint)[0]
    if get_origin(hint) is tuple:
        return tuple(_scalar(key, get_args(hint)[0], w, report) for w in words if w.text)
    if len(words) > 1:
        fix = "write decimals with a point, and put text that holds a comma in quotes"
        report.error(f"`{key}` takes one value, not a list", words[1], fix)
    return _scalar(key, hint, words[0], report)


def _scalar(key: str, hint: Any, word: Word, report: Report) -> Any:
    checks = _METADATA[key]
    if hint is str:
        if not (word.text and checks.get("path")):
            return word.text
        path = path_of(word)
        return realpath(path) if checks["path"] is True or exists(path) else word.text  # noqa: PTH110
    if hint is bool:
        value, wanted = _TRUTH.get(word.text.lower()), "`true` or `false`"
    elif get_origin(hint) is Literal:
        value = {str(choice).lower(): choice for choice in get_args(hint)}.get(word.text.lower())
        wanted = " or ".join(f"`{choice}`" for choice in get_args(hint))
    else:
        value, wanted = _number(hint, word.text, checks)
    if value is None:
        close = report.suggest(word.text, map(str, get_args(hint)))
        report.error(f"`{key}` must be {wanted}, not {word}", word, close)
    return value


def _number(kind: Any, text: str, checks: Mapping[str, Any]) -> tuple[Any, str]:
    """The number, or None if it will not do; and what would do, in words."""
    low, high = checks.get("minimum", -math.inf), checks.get("maximum", math.inf)
    bounds = [f"{w} {n}" for w, n in (("at least", low), ("at most", high)) if math.isfinite(n)]
    wanted = "a whole number" if kind is int else "a number"
    if bounds:
        wanted += f" of {' and '.join(bounds)}"
    try:
        number = kind(text)
    except ValueError:
        return None, wanted
    return (number if low <= number <= high and abs(number) != math.inf else None), wanted


def dictionaries(
    statements: list[Phrase], files: list[Word], report: Report
) -> dict[str, tuple[str, ...]]:
    """Those that statements define, and the `files` of the `dictionaries` option."""
    defined = [(name, _entries(body, report)) for name, body in statements]
    defined += [(replace(w, text=path_of(w).stem), _read_entries(w, report)) for w in files]
    heads: Named = {}
    found = {}
    for name, entries in defined:
        if (first := heads.setdefault(name.text, name)) is not name:
            report.twice(f"the dictionary {name}", name, first)
        found[name.text] = tuple(dict.fromkeys(" ".join(e.split()) for e in entries if e.strip()))
    return found


def _entries(body: Phrase, report: Report) -> Iterable[str]:
    if body.kind == "values":
        return [word.text for word in body]
    function, path = body
    if function.spells("file"):
        return _read_entries(path, report)
    report.error(f"expected `file`, but found {function}", function, 'write `file("words.txt")`')
    return ()


def _read_entries(word: Word, report: Report) -> Iterable[str]:
    path = path_of(word)
    text = read_text(path, report, word) if is_file(path, "word list", report, word) else None
    return [line for line in (text or "").split("\n") if not line.lstrip().startswith("#")]
