"""Reads a document with no rows at hand, taking its own tables as the data.

A printed number stands for all that round to it: 84.6 is anything from 84.55 to 84.65. Which way is better comes from
an arrow, from "higher is better", from a well-known metric or benchmark, or else from the table's other bold cells.
Where nothing tells, bold and comparisons are unchecked.
"""

from lossaudit.documents.printed.read import PrintedDocument, read_printed
from lossaudit.documents.printed.results import Basis, Interval, Measure

__all__ = ["Basis", "Interval", "Measure", "PrintedDocument", "read_printed"]
