"""Loaders turn files, URLs and in-memory tables into batches of one shape."""

from lossaudit.loaders.dataset import Batch, Dataset, Input, Piece, Request
from lossaudit.loaders.opening import open_dataset
from lossaudit.loaders.urls import redact

__all__ = ["Batch", "Dataset", "Input", "Piece", "Request", "open_dataset", "redact"]
