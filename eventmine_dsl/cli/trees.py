"""One document's events, as nested trees for the terminal."""

from collections import defaultdict
from collections.abc import Iterator

from rich.text import Text
from rich.tree import Tree

from eventmine_dsl.annotations import Attribute, Document, Event, Mention, Relation
from eventmine_dsl.formats.terminal import plain


def draw(document: Document) -> Iterator[Tree]:
    """Each outermost event and relation, then the entities that are in none of them."""
    hedges = defaultdict(list)
    for attribute in document.attributes:
        hedges[attribute.target].append(attribute)

    def grow(item: Mention | Event | Relation, role: str, drawn: set[str]) -> Tree:
        label = plain(f"{role}: " if role else "") + plain(item.type, "bold")
        if not isinstance(item, Relation):
            label += plain(f' "{" ".join(document.text_of(document.mention_of(item.id)).split())}"')
        label += _provenance(item)
        for hedge in hedges[item.id]:
            name = hedge.name if hedge.value is None else f"{hedge.name}={hedge.value}"
            label += plain(f"  [{name}", "yellow") + _provenance(hedge) + plain("]", "yellow")
        tree = Tree(label)
        if isinstance(item, Mention):
            return tree
        if item.id in drawn and item.arguments:  # or shared events would multiply with depth
            label.append("  as above", "dim")
            return tree
        drawn.add(item.id)
        tree.children += (grow(document.by_id[to], name, drawn) for name, to in item.arguments)
        return tree

    links: tuple[Event | Relation, ...] = (*document.events, *document.relations)
    inside = {target for link in links for _, target in link.arguments}
    inside.update(event.trigger for event in document.events)
    yield from (grow(link, "", set()) for link in links if link.id not in inside)
    if others := [mention for mention in document.mentions if mention.id not in inside]:
        rest = Tree(plain("Other entities" if links else "Entities"))
        rest.children += (grow(mention, "", set()) for mention in others)
        yield rest


def _provenance(item: Mention | Event | Relation | Attribute) -> Text:
    confidence = "" if item.confidence is None else f"{item.confidence:.2f}, "
    return plain(f" ({confidence}{item.source or 'given'})", "dim")
