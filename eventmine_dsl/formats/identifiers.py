"""Database identifiers. PubTator and BioC leave the database unsaid where the type implies it.

Such an identifier is kept as written, and its normalisation has the database for its `type`.
"""

import re
from dataclasses import replace

from eventmine_dsl.annotations import Document, Normalisation

REFERENCE = "Reference"
NO_DATABASE = "ID"

# The database, the start of the names of the taggers' types, and the form of its keys.
_IMPLIED = {
    "NCBIGene": (("gene",), re.compile("[0-9]+")),
    "NCBITaxon": (("species", "organismtaxon"), re.compile("[0-9]+")),
    "MESH": (("chemical", "disease"), re.compile("[CD][0-9]{6,9}")),
    "CVCL": (("cellline",), re.compile("CVCL_[0-9A-Z]{4}")),
}


def normalisation_type(entity_type: str, identifier: str) -> str:
    for database, (types, form) in _IMPLIED.items():
        if entity_type.lower().startswith(types) and form.fullmatch(identifier):
            return database
    return REFERENCE


def qualified(link: Normalisation) -> str:
    """The identifier as "database:key", if its database is known."""
    is_implied = link.type in _IMPLIED and ":" not in link.reference
    return f"{link.type}:{link.reference}" if is_implied else link.reference


def for_brat(document: Document) -> Document:
    """brat takes only "database:key". What came from a standoff file stays as it was."""
    if document.layout != "bulk":
        return document
    links = []
    for link in document.normalisations:
        name = qualified(link)
        kind = link.type if name == link.reference else REFERENCE
        reference = name if ":" in name else f"{NO_DATABASE}:{name}"
        links.append(replace(link, type=kind, reference=reference))
    return replace(document, normalisations=tuple(links))
