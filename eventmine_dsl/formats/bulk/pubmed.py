"""PubMed XML: the title and the abstract of each article or book."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import Diagnostic
from eventmine_dsl.formats.bulk import markup
from eventmine_dsl.formats.bulk.records import BadRecord, Record, assemble, warning

if TYPE_CHECKING:
    from lxml import etree

ROOTS = (b"PubmedArticleSet", b"PubmedBookArticleSet", b"PubmedArticle", b"PubmedBookArticle")
_TITLES = ("*/Article/ArticleTitle", "*/ArticleTitle", "*/Book/BookTitle")


def split(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    return markup.split(stream, rb"Pubmed(?:Book)?Article|Delete(?:Citation|Document)")


def parse(record: Record, problems: list[Diagnostic]) -> Document | None:
    article = markup.parse(record)
    if article.tag.startswith("Delete"):
        pmids = ", ".join(_words(pmid) for pmid in article.iterfind("PMID"))
        hint = "drop these from the results of earlier files"
        message = f"PubMed has deleted these citations: {pmids}"
        problems.append(warning(message, record.location, "deleted citations", hint))
        return None
    pmid = _words(article.find("*/PMID"))
    if not pmid:
        raise BadRecord("the citation has no PMID")
    lines = [next(filter(None, (_words(article.find(path)) for path in _TITLES)), "")]
    for path in ("*/Article/Abstract/AbstractText", "*/Abstract/AbstractText"):
        for section in article.iterfind(path):
            label, words = section.get("Label"), _words(section)
            lines.append(f"{label}: {words}" if label and label != "UNLABELLED" else words)
    text = "\n".join(filter(None, lines))
    return assemble(pmid, text, (), {"pmid": pmid}, record.location, problems)


def _words(element: "etree._Element | None") -> str:
    """The text on one line: line breaks inside an element are only the file's layout."""
    return " ".join(filter(None, map(str.strip, markup.text_of(element).split("\n"))))
