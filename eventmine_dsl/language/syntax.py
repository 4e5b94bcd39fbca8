"""Text -> statements, with syntax errors put into words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from eventmine_dsl.language.source import Phrase, Report, Source, Word
from eventmine_dsl.resources import GRAMMAR

MAX_PARENTHESES = 20
_MAX_DEPTH = 3 * MAX_PARENTHESES + 8  # a parenthesis is a path, its steps and a step

_STARTS_STATEMENT = re.compile(r"[^\s#]")
_HAS_CONTENT = re.compile(r"[\s\u200b\ufeff]*[^\s\u200b\ufeff#]")
_ANY_NAME = re.compile(r'"([^"\n]*)"|(\w[^\s,|():=\[\]"#?*+{]*)')
_RULE_LINE = re.compile(r"(trigger|tokens)\s*=", re.IGNORECASE)
_TERMINALS = {
    "NAME": "a name",
    "STRING": "text in double quotes",
    "GROUP": "a set such as `@Name`",
    "NEGATIVE": "a number",
    "EDGE": "a step such as `>dobj`",
    "COUNT": "a count such as `?` or `+`",
    "REGEX": "a /regular expression/",
    "$END": "the end of the statement",
}
_CHARACTER_HINTS = {
    "“”„«»‘’": 'this is a curly quote, as word processors write them; use a straight "',
    "'`": 'use double quotes: "..."',
    '"': "close the quotes on the same line",
    ";": "separate names with commas; a statement ends with its line",
    "{}": "a count is written `{2}`, `{1,3}` or `{2,}`, and statements need no braces",
    "/\\.~": "put a path in double quotes; a comment starts with `#`; close a regex with `/`",
    "<>": "a step is `>label` or `<label`, with no space",
    "@": "a set is `@Name`, with no space",
}


class _WholeNames(PostLex):
    """Makes the lexer read whole names everywhere, so that `rolesX` is not `roles X`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


class _TooDeepError(Exception):
    pass


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", postlex=_WholeNames())


def parse(source: Source, report: Report) -> Iterator[Phrase]:
    """The statements that can be read. The others are reported."""
    lines = source.lines
    starts = [n for n, line in enumerate(lines) if _STARTS_STATEMENT.match(line)]
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        if not any(map(_HAS_CONTENT.match, lines[start:end])):
            continue
        text = "\n".join(lines[start:end])
        try:
            yield _convert(_parser().parse(text), source, start, 0)
            continue
        except UnexpectedCharacters as error:
            _report_character(error.char, error.line + start, error.column, source, report)
        except UnexpectedToken as error:
            _report_token(error, source, start, report)
        except _TooDeepError:
            message = f"parentheses are nested more than {MAX_PARENTHESES} deep"
            report.error(message, source.at(start + 1, 1), "split the rule into simpler ones")
        report.unread_names.update(quoted or bare for quoted, bare in _ANY_NAME.findall(text))
        report.unread_import |= text.lower().startswith("import")


def _convert(node: Any, source: Source, offset: int, depth: int) -> Any:
    if node is None:
        return None
    if isinstance(node, Token):
        return _word(node, source, offset)
    if depth > _MAX_DEPTH:
        raise _TooDeepError
    return Phrase(str(node.data), [_convert(n, source, offset, depth + 1) for n in node.children])


def _word(token: Token, source: Source, offset: int) -> Word:
    text = str(token)
    if token.type == "STRING":
        text = re.sub(r'\\(["\\])', r"\1", text[1:-1])
    elif token.type == "GROUP":
        text = text[1:]
    return Word(token.type, text, source, (token.line or 1) + offset, token.column or 1, len(token))


def _report_character(char: str, line: int, column: int, source: Source, report: Report) -> None:
    shown = f"`{char}`" if char.isprintable() else f"U+{ord(char):04X}"
    if not char.isascii():
        shown += f" ({unicodedata.name(char, 'unnamed').lower()})"
    hint = _character_hint(char) or "put a name that holds this character in double quotes"
    report.error(f"unexpected character {shown}", source.at(line, column), hint)


def _character_hint(char: str) -> str | None:
    return next((hint for chars, hint in _CHARACTER_HINTS.items() if char in chars), None)


def _report_token(error: UnexpectedToken, source: Source, offset: int, report: Report) -> None:
    token, word = error.token, _word(error.token, source, offset)
    accepted = set(error.accepts or error.expected)
    keywords = [k for k in map(_spelling, accepted - {*_TERMINALS}) if k.isalpha()]
    if token.type == "$END":
        at = source.at((token.end_line or 1) + offset, token.end_column or 1)
        hint = "if it goes on in the next line, indent that line"
        report.error(f"the statement ends too early: expected {_either(accepted)}", at, hint)
    elif "IMPORT" in accepted:
        hint = "indent a line that continues the statement above"
        is_rule_line = _RULE_LINE.match(source.lines[word.line - 1])
        close = None if is_rule_line else report.suggest(word.text, keywords)
        report.error(f"a statement cannot start with {word}", word, close or hint)
    else:
        advice = report.suggest(word.text, keywords) or _advice(token, word, accepted)
        report.error(f"expected {_either(accepted)}, but found {word}", word, advice)


def _advice(token: Token, word: Word, accepted: set[str]) -> str | None:
    starts_line = not word.source.lines[word.line - 1][: word.column - 1].strip()
    if starts_line and "$END" in accepted:
        return "an indented line continues the statement above; a new one starts in column one"
    if token.type in ("NAME", "STRING", "GROUP") and "COMMA" in accepted:
        return "is a comma missing? A name with a space in it needs double quotes"
    if token.type == "EDGE" and "GROUP" in accepted:
        return "brat's `<ENTITY>`, `<EVENT>` and `<ANY>` are `@Entity`, `@Event` and `@Any` here"
    if token.type == "NAME" and "EDGE" in accepted:
        return f"a step has a direction: `>{token}` goes down the parse, and `<{token}` up"
    if token.type in ("NAME", "STRING") and "LSQB" in accepted:
        return f'a word is tested in brackets: `["{word.text}"]` or `[lemma={word.text}]`'
    if token.type in ("RPAR", "COMMA") and {"COLON", "COUNT"} <= accepted:
        return "commas separate roles; join the types of one role with `|`, as in `Role: A | B`"
    if token.type in ("COLON", "IS") and "GROUP" in accepted and _follows_keyword(word):
        return f"remove the `{token}`: the names come straight after the keyword"
    if token.type in ("COLON", "NEGATIVE"):
        return "a name with `:` in it, or that starts with `-`, needs double quotes"
    return None if token.type == "STRING" else _character_hint(token[0])


def _follows_keyword(word: Word) -> bool:
    return word.source.lines[word.line - 1][: word.column - 1].rstrip().isalpha()


def _spelling(terminal: str) -> str:
    return str(_parser().get_terminal(terminal).pattern.value)


def _either(terminals: set[str]) -> str:
    if "NAME" in terminals:
        terminals = terminals - {"STRING", "NEGATIVE"}
    *others, last = sorted(_TERMINALS.get(t) or f"`{_spelling(t)}`" for t in terminals)
    return f"{', '.join(others)} or {last}" if others else last


def read_count(count: Word | None, report: Report) -> tuple[int, int | None]:
    """The least and the most that a count such as `?` or `{1,3}` allows."""
    if count is None:
        return 1, 1
    if count.text in "?*+":
        return int(count.text == "+"), (1 if count.text == "?" else None)
    low, comma, high = count.text[1:-1].partition(",")
    least, most = int(low), (int(high or low) if high or not comma else None)
    if most is not None and most < max(least, 1):
        hint = "the upper bound must be at least 1, and not below the lower one"
        report.error(f"the count {count} allows nothing", count, hint)
        return 1, 1
    return least, most
