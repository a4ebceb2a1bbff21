"""How much of a large report the page shows.

What is kept first: claims that fail, and then those with a warning; some findings of each rule; a document's wrong
statements, and then the doubtful and unchecked ones; the losses that claims are about; the best models and those that
claims name; and the slices in which the claim's model, or else the leader, is beaten.
"""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Room:
    """The most of each thing. Rows and cells are totals, shared among the tables that need them."""

    claims: int = 300
    findings: int = 150
    findings_per_claim: int = 5
    steps: int = 30
    documents: int = 20
    document_bytes: int = 700_000
    statements: int = 400
    overview_cells: int = 2000
    compared_pairs: int = 20_000
    compared_bytes: int = 200_000
    losses: int = 30
    charted_losses: int = 10
    ranges: int = 200
    models: int = 200
    board_rows: int = 1800
    slice_columns: int = 6
    slice_cells: int = 3000
    map_cells: int = 20_000
    relations: int = 12
    relation_rows: int = 600
    inputs: int = 100
    declaration_characters: int = 50_000

    def shrunk(self, share: float) -> "Room":
        return Room(**{name: max(1, int(most * share)) for name, most in asdict(self).items()})
