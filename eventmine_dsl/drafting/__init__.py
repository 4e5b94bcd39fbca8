"""Drafting a .task file from an annotated corpus."""

from eventmine_dsl.drafting.draft import Draft, draft_task

__all__ = ["Draft", "draft_task"]
