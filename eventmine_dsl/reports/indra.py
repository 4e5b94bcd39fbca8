"""A network as INDRA's statement JSON. The type names here are INDRA's classes."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from eventmine_dsl.formats.identifiers import NO_DATABASE
from eventmine_dsl.reports.edges import Edge, Evidence, Network, Node

Json = dict[str, Any]

# The statements that say there is more, or less, of their object or of its activity.
DIRECTIONS = {"IncreaseAmount": 1, "DecreaseAmount": -1, "Activation": 1, "Inhibition": -1}
_DATABASES = {
    **dict.fromkeys(("ncbigene", "ncbi_gene", "entrez", "entrezgene", "geneid"), "EGID"),
    **dict.fromkeys(("uniprot", "uniprotkb"), "UP"),
    **dict.fromkeys(("ncbitaxon", "ncbi_taxonomy", "taxon"), "TAXONOMY"),
}
_PREFIXED = {"CHEBI", "GO", "DOID", "HP", "CL"}  # INDRA repeats these in the key


def _is_modification(kind: str) -> bool:
    return kind.endswith(("ylation", "ubiquitination", "Ubiquitination"))


def _agent(node: Node, state: str = "") -> Json:
    references = {"TEXT": node.name}
    for identifier in node.identifiers:
        database, key = identifier.split(":", 1) if ":" in identifier else (NO_DATABASE, identifier)
        database = _DATABASES.get(database.lower(), database.upper())
        if database in _PREFIXED and ":" not in key:
            key = f"{database}:{key}"
        references[database] = f"CVCL_{key}" if database == "CVCL" and key.isalnum() else key
    agent: Json = {"name": node.name, "db_refs": references}
    if state:
        kind = state.removeprefix("De")
        agent["mods"] = [{"mod_type": kind.lower(), "is_modified": kind == state}]
    return agent


def _arguments(edge: Edge, kind: str, state: str) -> Json | None:
    """None if INDRA cannot say what the edge says."""
    if edge.source_process and not _is_modification(state):
        return None
    source, target = _agent(edge.source, state), _agent(edge.target)
    if edge.effect == "interacts":
        return {"members": [source, target]} if kind == "Complex" else None
    if _is_modification(kind):
        return {"enz": source, "sub": target}
    if kind in ("Activation", "Inhibition"):
        return {"subj": source, "obj": target, "obj_activity": "activity"}
    return {"subj": source, "obj": target} if kind in DIRECTIONS else None


def _evidence(edge: Edge, item: Evidence) -> Json:
    return {
        "source_api": "eventmine_dsl",
        "source_id": item.document,
        **({"pmid": item.pmid, "text_refs": {"PMID": item.pmid}} if item.pmid else {}),
        "text": item.sentence,
        "epistemics": {"negated": edge.negated, "hypothesis": edge.speculated},
        "annotations": {"statement": edge.statement, "confidence": item.confidence},
    }


def statements(edge: Edge) -> Iterator[Json]:
    groups = defaultdict(list)
    for item in edge.evidence:
        groups[item.indra_type, item.indra_source].append(item)
    for (kind, state), items in groups.items():
        if arguments := _arguments(edge, kind, state):
            evidence = [_evidence(edge, item) for item in items]
            statement = {"type": kind, **arguments, "evidence": evidence}
            # INDRA's belief is in the statement itself, which negated evidence speaks against.
            if edge.negated or edge.confidence is not None:
                statement["belief"] = 0.0 if edge.negated else edge.confidence
            content = json.dumps([edge.source.id, edge.target.id, statement])
            yield statement | {"id": str(uuid.uuid5(uuid.NAMESPACE_OID, content))}


def to_indra(network: Network) -> tuple[bytes, int]:
    """The file, and how many edges it holds."""
    by_edge = [list(statements(edge)) for edge in network.edges]
    text = json.dumps([statement for found in by_edge for statement in found], indent=1)
    return (text + "\n").encode(), sum(map(bool, by_edge))
