"""Named templates -> hashed sparse matrices.

Models name the templates that they use, so a template never changes meaning: add a new one.
"""

from eventmine_dsl.features import entities, events, hedges, pairs, triggers
from eventmine_dsl.features.templates import TEMPLATES

__all__ = ["TEMPLATES", "entities", "events", "hedges", "pairs", "triggers"]
