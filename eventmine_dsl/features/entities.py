"""Templates for entities in unparsed text: first for single tokens, and then for whole spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, find, join, pick, ranks, spread
from eventmine_dsl.features.dictionaries import dictionary_features
from eventmine_dsl.features.spelling import character_ngrams
from eventmine_dsl.features.templates import Feature, bucket, feature, template
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.spans import Spans, abbreviations
from eventmine_dsl.text.symbols import Symbols, mix, symbol, symbols
from eventmine_dsl.text.tokens import Tokens

_DIGITS = re.compile(r"\d+")
_MOST_REPEATS = 6  # of a string's other contexts in its document
_NEARBY = 4  # words on each side, beyond the nearest


@dataclass(frozen=True)
class Page:
    """A batch before parsing. Columns by token have one more row, which stands for no token."""

    task: Task
    tokens: Tokens
    given: Mentions  # only of the types that are always given
    familiarity: Ints  # how common each token's word is in the training documents, in steps

    def _column(self, per_token: Symbols) -> Symbols:
        return np.append(per_token, symbol("nothing"))

    @cached_property
    def stem(self) -> Symbols:
        """With every number alike."""
        stems = (s if s.isalpha() else _DIGITS.sub("0", s) for s in self.tokens.stems)
        return self._column(self.tokens.per_token(stems))

    @cached_property
    def shape(self) -> Symbols:
        return self._column(mix(self.tokens.shape, self.tokens.glued))

    @cached_property
    def ending(self) -> Symbols:
        return self._column(self.tokens.per_token(word[-3:] for word in self.tokens.lowered))

    @cached_property
    def short_ending(self) -> Symbols:
        return self._column(self.tokens.per_token(word[-2:] for word in self.tokens.lowered))

    @cached_property
    def before(self) -> Ints:
        return np.append(self.tokens.shifted(np.arange(len(self.tokens)), -1), -1)

    @cached_property
    def after(self) -> Ints:
        return np.append(self.tokens.shifted(np.arange(len(self.tokens)), 1), -1)

    @cached_property
    def chunk(self) -> Spans:
        """For each token, the run without spaces that holds it, such as "IL-2-induced"."""
        joins = self.tokens.is_word | self.tokens.test("-+".__contains__)
        starts = ~(self.tokens.glued & joins & joins[self.before[:-1]]) | (self.before[:-1] < 0)
        first = np.flatnonzero(starts)
        return Spans(first, np.append(first, len(starts))[1:] - 1)[np.cumsum(starts) - 1]

    @cached_property
    def definitions(self) -> tuple[Spans, Spans]:
        return abbreviations(self.tokens)

    @cached_property
    def _depth(self) -> Ints:
        """How many brackets are open before each token."""
        opens, closes = self.tokens.test("([{".__contains__), self.tokens.test(")]}".__contains__)
        return np.append(0, np.cumsum(opens.astype(np.int64) - closes))

    def is_balanced(self, spans: Spans) -> Bools:
        rows, inside = spans.inside()
        dips = np.bincount(rows, self._depth[inside] < self._depth[spans.first[rows]], len(spans))
        return (self._depth[spans.first] == self._depth[spans.last + 1]) & (dips == 0)  # type: ignore[no-any-return]

    def long_form_fit(self, spans: Spans) -> Ints:
        """1, 2 or 3 for a span that ends a long form and starts before, with or after it; or 0."""
        long = self.definitions[0]
        which = find(spans.last, long.last)
        return np.where(which >= 0, 2 + np.sign(spans.first - pick(long.first, which, 0)), 0)

    def in_document(self, spans: Spans) -> Symbols:
        """The same symbol for spans that spell the same in one document."""
        return mix(self.tokens.document[spans.first], spans.phrase(self.tokens.stem))

    def definition_of(self, spans: Spans) -> Ints:
        """The definition in its document of which each span is the short form, or -1."""
        return find(self.in_document(spans), self.in_document(self.definitions[1]))


@template("entity_token.word", in_paper=True)
def token_word(page: Page, at: Ints) -> Iterator[Feature]:
    yield feature("word", page.tokens.lower[at])
    yield feature("stem", page.stem[at])
    yield feature("shape", page.shape[at], page.before[at] < 0)
    yield feature("ending", page.ending[at])
    yield feature("short ending", page.short_ending[at], page.tokens.shape[at])


@template("entity_token.letters", in_paper=True)
def token_letters(page: Page, at: Ints) -> Iterator[Feature]:
    yield from character_ngrams(page.tokens, at, 4)


@template("entity_token.window", in_paper=True, weight=2.0)
def token_window(page: Page, at: Ints) -> Iterator[Feature]:
    for side, step in (("before", page.before), ("after", page.after)):
        near, far = step[at], step[step[at]]
        yield feature(f"word {side}", page.stem[near])
        yield feature(f"second word {side}", page.stem[far])
        yield feature(f"ending {side}", page.ending[near])
        yield feature(f"stem and word {side}", page.stem[at], page.stem[near])
        yield feature(f"shape and word {side}", page.shape[at], page.stem[near])
        yield feature(f"stem and shape {side}", page.stem[at], page.shape[near])
        yield feature(f"shapes {side}", page.shape[at], page.shape[near], page.shape[far])
        yield feature(f"two words {side}", page.stem[near], page.stem[far])


@template("entity_token.definitions", in_paper=True, weight=0.5)
def token_definitions(page: Page, at: Ints) -> Iterator[Feature]:
    long, _ = page.definitions
    owner, inside = long.inside()
    rows, found = join(at, inside)
    own = long[owner[found]]
    yield feature("in a long form", at[rows] == own.first, at[rows] == own.last, rows=rows)
    defined = page.definition_of(page.chunk[at])
    defined = np.where(defined < 0, page.definition_of(Spans(at, at)), defined)
    rows = np.flatnonzero(defined >= 0)
    yield feature("last word of long form", page.stem[long.last[defined[rows]]], rows=rows)


@template("entity_token.familiarity", in_paper=True, weight=0.7)
def token_familiarity(page: Page, at: Ints) -> Iterator[Feature]:
    own = page.familiarity[at]
    yield feature("familiarity and shape", own, page.shape[at])
    for side, near in (("before", page.before[at]), ("after", page.after[at])):
        yield feature(f"familiarity and word {side}", own, page.stem[near])
        yield feature(f"stem and familiarity {side}", page.stem[at], page.familiarity[near])


@template("entity_token.known", in_paper=True, weight=0.7)
def token_known(page: Page, at: Ints) -> Iterator[Feature]:
    yield from dictionary_features(page.task, page.tokens, at, "word")
    yield from dictionary_features(page.task, page.tokens, page.before[at], "word before")
    yield from dictionary_features(page.task, page.tokens, page.after[at], "word after")
    yield from _given(page, {"word": at, "before": page.before[at], "after": page.after[at]})


def _given(page: Page, places: dict[str, Ints]) -> Iterator[Feature]:
    owner, inside = page.given.inside()
    type_ = symbols(page.task.types)[page.given.type[owner]]
    for place, at in places.items():
        rows, found = join(at, inside)
        yield feature(f"{place} in a given entity", type_[found], rows=rows)


@template("entity_span.string", in_paper=True)
def span_string(page: Page, x: Spans) -> Iterator[Feature]:
    yield feature("string", x.phrase(page.tokens.lower))
    yield feature("stems", x.phrase(page.stem))
    yield feature("shapes", x.phrase(page.tokens.shape))
    yield feature("length", bucket(x.last - x.first, 1, 2, 3, 4, 6, 9, 14))


@template("entity_span.words", in_paper=True)
def span_words(page: Page, x: Spans) -> Iterator[Feature]:
    yield feature("last word", page.tokens.lower[x.last])
    yield feature("last stem", page.stem[x.last], x.first == x.last)
    yield feature("last ending", page.ending[x.last])
    yield feature("first stem", page.stem[x.first], x.first == x.last)
    rows, inside = x.inside()
    yield feature("stem inside", page.stem[inside], rows=rows)
    rows, inside = spread(x.first, x.last)
    yield feature("stem and last", page.stem[inside], page.stem[x.last[rows]], rows=rows)
    yield feature("stem before last", page.stem[inside], rows=rows)


@template("entity_span.letters", in_paper=True)
def span_letters(page: Page, x: Spans) -> Iterator[Feature]:
    rows, inside = spread(np.maximum(x.first, x.last - 3), x.last + 1)
    is_word = page.tokens.is_word[inside]
    for values, of in character_ngrams(page.tokens, inside[is_word], 3, 4):
        yield Feature(values, rows[is_word][of])


@template("entity_span.context", in_paper=True)
def span_context(page: Page, x: Spans) -> Iterator[Feature]:
    for side, edge, step in (("before", x.first, page.before), ("after", x.last, page.after)):
        near, far = step[edge], step[step[edge]]
        yield feature(f"word {side}", page.stem[near])
        yield feature(f"second word {side}", page.stem[far])
        yield feature(f"two words {side}", page.stem[near], page.stem[far])
        yield feature(f"edge and word {side}", page.stem[edge], page.stem[near])
        yield feature(f"edge and shape {side}", page.shape[edge], page.shape[near])
    yield feature("words around", page.stem[page.before[x.first]], page.stem[page.after[x.last]])


@template("entity_span.form", in_paper=True, weight=0.7)
def span_form(page: Page, x: Spans) -> Iterator[Feature]:
    yield feature("brackets match", page.is_balanced(x))
    yield feature("fit to a long form", page.long_form_fit(x))
    first, last = page.familiarity[x.first], page.familiarity[x.last]
    yield feature("familiarity of edges", first, last, x.first == x.last)
    yield feature("familiarity and shape", last, page.tokens.shape[x.last])
    yield feature("first shape and last stem", first, page.tokens.shape[x.first], page.stem[x.last])


@template("entity_context.document", in_paper=True, weight=0.7)
@template("entity_span.document", in_paper=True, weight=0.7)
def span_document(page: Page, x: Spans) -> Iterator[Feature]:
    """What stands beside the same string anywhere in its document."""
    string = page.in_document(x)
    for side, near in (("before", page.before[x.first]), ("after", page.after[x.last])):
        shown = np.flatnonzero(ranks(mix(string, page.stem[near])) == 0)
        shown = shown[ranks(string[shown]) < _MOST_REPEATS]
        rows, other = join(string, string[shown])
        yield feature(f"word {side} it somewhere", page.stem[near[shown[other]]], rows=rows)


@template("entity_span.long_form", in_paper=True)
def span_long_form(page: Page, x: Spans) -> Iterator[Feature]:
    """A short form takes the features of its long form's words, under the same names."""
    defined = page.definition_of(x)
    rows = np.flatnonzero(defined >= 0)
    long = page.definitions[0][defined[rows]]
    yield feature("last word", page.tokens.lower[long.last], rows=rows)
    yield feature("last ending", page.ending[long.last], rows=rows)
    yield feature("string", long.phrase(page.tokens.lower), rows=rows)
    owner, inside = long.inside()
    yield feature("stem inside", page.stem[inside], rows=rows[owner])


@template("entity_span.known", in_paper=True, weight=0.7)
def span_known(page: Page, x: Spans) -> Iterator[Feature]:
    places = {
        "first word": x.first,
        "last word": x.last,
        "word before": page.before[x.first],
        "word after": page.after[x.last],
    }
    for place, at in places.items():
        yield from dictionary_features(page.task, page.tokens, at, place)
    yield from _given(page, places)


@template("entity_context.words", in_paper=True)
def context_words(page: Page, x: Spans) -> Iterator[Feature]:
    """This family never sees a span's own words, so it holds just as well for unknown names."""
    for side, edge, step in (("before", x.first, page.before), ("after", x.last, page.after)):
        near, far = step[edge], step[step[edge]]
        yield feature(f"word {side}", page.stem[near])
        yield feature(f"two words {side}", page.stem[near], page.stem[far])
        for _ in range(_NEARBY):
            yield feature(f"word nearby {side}", page.stem[far])
            far = step[far]
    yield feature("words around", page.stem[page.before[x.first]], page.stem[page.after[x.last]])


@template("entity_context.shapes", in_paper=True, weight=0.7)
def context_shapes(page: Page, x: Spans) -> Iterator[Feature]:
    yield feature("shapes", x.phrase(page.tokens.shape))
