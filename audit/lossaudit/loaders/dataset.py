"""What every loader gives the pipeline: pieces that yield batches of one shape."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from lossaudit.loaders.harness.runs import Run, RunSettings
from lossaudit.spec.array_types import Floats
from lossaudit.spec.declaration import Declaration


@dataclass(frozen=True)
class Request:
    """The columns to read, as the declaration spells them. One column may be asked for in several forms."""

    labels: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    stored: tuple[str, ...] = ()
    # Those of the labels that the declaration does not name. They tell no rows apart, and may all differ.
    incidental: tuple[str, ...] = ()


@dataclass(frozen=True)
class Batch:
    """Some rows of the long table: one row for each model and observation, whatever the file's layout."""

    # The file, as messages show it.
    source: str
    # Text, with no nulls.
    models: pa.DictionaryArray
    # Values that identify or group, as typed. A column is int64 in every batch of a dataset, or else text (string,
    # or a dictionary of strings) in every batch: 3 and 3.0 as "3", booleans as "true" and "false", empty as null.
    labels: Mapping[str, pa.Array]
    # NaN where missing. float16 and float32 stay as stored, since their rounding matters; all else is float64.
    numbers: Mapping[str, Floats]
    # In the type that the file gives them: failure flags, outcomes, predictions.
    stored: Mapping[str, pa.Array]

    def __len__(self) -> int:
        return len(self.models)


class Piece(Protocol):
    """A part of the input that one thread or Dask worker reads on its own. It can be pickled."""

    @property
    def rows(self) -> int:
        """About how many long rows it yields."""

    @property
    def is_quick_to_read(self) -> bool:
        """Whether reading it again costs no more than keeping its rows on disk would."""

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        """Whether these are known to be doubles, integers or booleans, so the census has no float32 to note."""

    def read(self, request: Request) -> Iterator[Batch]:
        """Its rows, in batches of at most about a million."""


@dataclass(frozen=True)
class Input:
    """A file or in-memory table, for the report's provenance. The name never holds credentials."""

    name: str
    format: str
    bytes: int | None = None


@dataclass(frozen=True)
class OpenedDataset:
    pieces: Sequence[Piece]
    inputs: Sequence[Input]
    # The given declaration, completed with what the files supply: losses, id columns, slices, logged values.
    declaration: Declaration
    # Every column that a request may name.
    columns: Sequence[str]
    # What was assumed in completing the declaration, one sentence each.
    assumptions: Sequence[str] = field(default_factory=tuple)
    # The audited runs, where the tables were made from a harness's logs.
    runs: Sequence[Run] = field(default_factory=tuple)
    # Whether `prediction_is` was given, and not left unset or inferred from the first rows.
    declares_form: bool = False

    @property
    def settings(self) -> list[RunSettings]:
        """How each model was run, where a harness's log says so."""
        return [RunSettings(run.model, run.task, run.settings) for run in self.runs if run.settings]
