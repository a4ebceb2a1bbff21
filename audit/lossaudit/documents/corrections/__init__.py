"""Works out corrected copies of a document's files. Nothing here writes to one.

Numbers keep their printed precision, and files their line endings. These are left to be made by hand: a number that a
macro prints, one whose sign would change, bold that a style sheet sets, and a file outside the working folder.
"""

from lossaudit.documents.corrections.corrector import Corrector, MisplacedBold, StaleNumber
from lossaudit.documents.corrections.drafts import Drafts

__all__ = ["Corrector", "Drafts", "MisplacedBold", "StaleNumber"]
