"""Prediction on files of any format and size: shards, workers and resuming."""

from eventmine_dsl.batch.inputs import read_documents
from eventmine_dsl.batch.run import predict_files
from eventmine_dsl.batch.settings import BatchSettings, Summary

__all__ = ["BatchSettings", "Summary", "predict_files", "read_documents"]
