"""Shortest paths over dependency trees with shortcuts, for a whole batch at a time."""

from dataclasses import dataclass, replace

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, Table, join, spread
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.symbols import Symbols, mix, symbol, symbols

FAR = 10  # the distance of whatever has no path this short

# Stanford and Universal Dependencies labels.
_PREPOSITIONS = ("prep", "agent", "dative")
_OBJECTS_OF_PREPOSITIONS = ("pobj", "pcomp")
_SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass")
_COORDINATES = ("conj", "appos")


@dataclass(frozen=True)
class Edges(Table):
    source: Ints
    target: Ints
    label: Symbols


@dataclass(frozen=True)
class Steps(Table):
    """The edges of many paths. `row` says whose, and `before` is the edge before, or -1."""

    row: Ints
    edge: Ints
    before: Ints
    is_last: Bools


class Paths:
    """Searches from a token the first time that it is asked about."""

    def __init__(self, parse: Parse) -> None:
        self._tokens = parse.tokens
        down = _with_shortcuts(parse)
        both = Edges(down.target, down.source, mix(symbol("<"), down.label)) + replace(
            down, label=mix(symbol(">"), down.label)
        )
        self.edges = both[np.argsort(both.source, kind="stable")]
        self._first_edge = np.searchsorted(self.edges.source, np.arange(len(parse.tokens) + 1))
        # A searched token has one cell for each token of its sentence, at base + token.
        self._base = np.zeros(len(parse.tokens), np.int64)
        self._searched = np.zeros(len(parse.tokens), bool)
        self._distance = np.array([FAR])  # cell 0 stands for other sentences
        self._last_edge = np.array([-1])
        self._shape = symbols(["no path"])

    def around(self, tokens: Ints) -> tuple[Ints, Ints]:
        """Every (i, edge) with the edge leaving `tokens[i]`."""
        return spread(self._first_edge[tokens], self._first_edge[tokens + 1])

    def distance(self, source: Ints, target: Ints) -> Ints:
        cells = self._cells(source, target)
        return self._distance[cells]

    def shape(self, source: Ints, target: Ints) -> Symbols:
        """The labels along each path, as one symbol."""
        cells = self._cells(source, target)
        return self._shape[cells]

    def steps(self, source: Ints, target: Ints) -> Steps:
        """The edges of each path; the last edges of all come first."""
        cells = self._cells(source, target)
        row, edge = np.arange(len(source)), self._last_edge[cells]
        steps = Steps(row, edge, edge, edge < 0)[row[:0]]
        while (alive := edge >= 0).any():
            row, edge = row[alive], edge[alive]
            before = self._last_edge[self._base[source[row]] + self.edges.source[edge]]
            steps += Steps(row, edge, before, np.full(len(row), not len(steps)))
            edge = before
        return steps

    def _cells(self, source: Ints, target: Ints) -> Ints:
        if not (searched := self._searched[source]).all():
            self._search(np.unique(source[~searched]))
        sentence = self._tokens.sentence
        return np.where(sentence[source] == sentence[target], self._base[source] + target, 0)

    def _search(self, sources: Ints) -> None:
        """Breadth first, from all the sources at once."""
        sentence = self._tokens.sentence[sources]
        start, end = self._tokens.bounds[sentence], self._tokens.bounds[sentence + 1]
        base = len(self._distance) + np.cumsum(end - start) - end
        self._base[sources], self._searched[sources] = base, True
        blank = np.zeros((end - start).sum(), np.int64)
        distance = self._distance = np.append(self._distance, self._distance[blank])
        last_edge = self._last_edge = np.append(self._last_edge, self._last_edge[blank])
        shape = self._shape = np.append(self._shape, self._shape[blank])
        token = sources
        distance[base + token], shape[base + token] = 0, symbol("")
        for length in range(1, FAR):
            row, edge = self.around(token)
            cell = base[row] + self.edges.target[edge]
            new = np.flatnonzero(distance[cell] == FAR)
            new = new[np.unique(cell[new], return_index=True)[1]]
            row, edge, cell = row[new], edge[new], cell[new]
            distance[cell], last_edge[cell] = length, edge
            shape[cell] = mix(shape[(base + token)[row]], self.edges.label[edge])
            base, token = base[row], self.edges.target[edge]


def _with_shortcuts(parse: Parse) -> Edges:
    """Head-to-dependent edges: the tree's, and those that skip prepositions and coordination."""
    head, own, tokens = parse.head, np.arange(len(parse.head)), parse.tokens
    is_noun = parse.pos == symbol("NOUN")
    is_bracketed_name = parse.has_dep("parataxis") & is_noun & is_noun[head]
    is_coordinate = parse.has_dep(*_COORDINATES) | is_bracketed_name
    leader = np.where(is_coordinate, head, own)  # the first of each token's coordination
    for _ in range(6):
        leader = leader[leader]
    tree = Edges(head, own, parse.dep)
    objects = own[
        parse.has_dep(*_OBJECTS_OF_PREPOSITIONS) & parse.has_dep(*_PREPOSITIONS)[leader[head]]
    ]
    phrases = Edges(head[leader[head[objects]]], objects, tokens.lower[head[objects]])
    followers = own[is_coordinate]

    # Coordinated words share a subject, a modifier before them or a phrase after them.
    subjects = tree[parse.has_dep(*_SUBJECTS)]
    modifiers = tree[parse.has_dep("compound", "nmod") & (parse.name_head == own)]
    after = phrases + tree[parse.has_dep("dobj", "obj")]
    conjuncts = own[parse.has_dep("conj")]
    shared = (
        _lent(subjects, leader[conjuncts], conjuncts, subjects)
        + _lent(modifiers, leader[conjuncts], conjuncts, modifiers + after)
        + _lent(after, conjuncts, head[conjuncts], modifiers + after)
    )
    edges = phrases + tree[(head != own) & (tokens.is_word | ~parse.has_dep("punct"))] + shared

    heads = edges[~is_coordinate[edges.target]]
    row, match = join(leader[followers], heads.target)
    inherited = Edges(heads.source[match], followers[row], heads.label[match])
    later = followers[leader[followers] != head[followers]]
    return edges + inherited + Edges(leader[later], later, parse.dep[later])


def _lent(edges: Edges, lender: Ints, borrower: Ints, unless_has: Edges) -> Edges:
    """The lenders' edges, copied to the borrowers that have no such edge of their own."""
    needy = ~np.isin(borrower, unless_has.source)
    row, match = join(lender[needy], edges.source)
    return Edges(borrower[needy][row], edges.target[match], edges.label[match])
