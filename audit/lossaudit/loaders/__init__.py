"""Loaders turn files, URLs and in-memory tables into batches of one shape."""

from lossaudit.loaders.dataset import Batch, Dataset, Input, Piece, Request
from lossaudit.loaders.file import File
from lossaudit.loaders.memory import arrow_table
from lossaudit.loaders.opening import open_dataset
from lossaudit.loaders.table import Loader
from lossaudit.loaders.urls import redact

__all__ = ["Batch", "Dataset", "File", "Input", "Loader", "Piece", "Request", "arrow_table", "open_dataset", "redact"]
