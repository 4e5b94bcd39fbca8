"""Checks quoted text against offsets, and names the cause when a document's offsets are shifted."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from eventmine_dsl.annotations import Mention

BOM = "\ufeff"

Cut = Callable[[int, int], str]


class Quote(NamedTuple):
    """What a file says that a mention's text is."""

    mention: Mention
    spans: tuple[tuple[int, int], ...]  # in the order listed
    text: str

    def fits(self, cut: Cut) -> bool:
        return any(
            _loosely(" ".join(cut(*span) for span in spans)) == _loosely(self.text)
            for spans in (self.spans, self.mention.spans)
        )


class Shift(NamedTuple):
    cause: str
    fix: str


def misquoted(text: str, quotes: Sequence[Quote]) -> list[Quote]:
    cut = _characters(text)
    return [quote for quote in quotes if cut(*quote.spans[0]) != quote.text and not quote.fits(cut)]


def find_shift(text: str, quotes: Sequence[Quote], wrong: Sequence[Quote]) -> Shift | None:
    """Why the offsets are off, if the `wrong` quotes are more than stray mistakes."""
    best, most = None, len(quotes) - len(wrong)
    for shift, cut in _other_countings(text):
        fitting = sum(quote.fits(cut) for quote in quotes)
        if fitting > most:
            best, most = shift, fitting
    if best:
        return best
    # An edit to the text spoils every mention after it.
    spoilt = {quote.spans for quote in wrong}
    backwards = sorted({quote.spans for quote in quotes}, reverse=True)
    at_the_end = len(list(takewhile(spoilt.__contains__, backwards)))
    if at_the_end > 1 or len(spoilt) > max(len(backwards) / 2, 1):
        return Shift(
            "offsets do not fit the text",
            "the text may have been edited since it was annotated: restore it",
        )
    return None


def _other_countings(text: str) -> Iterator[tuple[Shift, Cut]]:
    recount = "convert the offsets to count characters (Unicode code points)"
    yield Shift("offsets count bytes", recount), _units(text, "utf-8", 1)
    yield Shift("offsets count UTF-16 units", recount), _units(text, "utf-16-le", 2)
    bare = text.removeprefix(BOM)
    if bare == text:
        cause, fix = "offsets count a byte-order mark that is gone", "with a byte-order mark"
    else:
        cause, fix = "offsets predate the byte-order mark", "without a byte-order mark"
    remarked = BOM + text if bare == text else bare
    yield Shift(cause, f"save the text as UTF-8 {fix}"), _characters(remarked)
    for version, also in ((text, ""), (remarked, f", {fix}")):
        unix = version.replace("\r\n", "\n").replace("\r", "\n")
        for name, ending in (("LF", "\n"), ("CRLF", "\r\n")):
            yield (
                Shift(
                    "offsets were made before the line ends changed",
                    f"save the text with {name} line ends{also}",
                ),
                _characters(unix.replace("\n", ending)),
            )
    for form in ("NFC", "NFD"):
        yield (
            Shift(
                "offsets were made before the accents were recoded",
                f"convert the text to Unicode form {form}",
            ),
            _characters(normalize(form, text)),
        )


def _characters(text: str) -> Cut:
    return lambda start, end: text[start:end]


def _units(text: str, encoding: str, size: int) -> Cut:
    data = text.encode(encoding)
    return lambda start, end: data[start * size : end * size].decode(encoding, "replace")


def _loosely(text: str) -> list[str]:
    """Editors trim lines and recode accents, and a line cannot quote a newline."""
    return normalize("NFC", text).split()
