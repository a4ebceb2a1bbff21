"""The declaration as typed, frozen models. Field descriptions feed the JSON Schema."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, model_validator

from lossaudit.spec.declaration.values import (
    Boolean,
    Bounds,
    Count,
    Label,
    NameList,
    NonBlankText,
    NonNegative,
    Number,
    Printed,
    ValueList,
    column_or_false,
    folds_or_false,
)

# Each has a file of its name in claims/types/.
ClaimTypeName = Literal[
    "better",
    "no-worse",
    "equivalent",
    "best",
    "at-most",
    "at-least",
    "value",
    "dominates",
    "near-best",
    "localized-class",
    "deviation-at-most",
    "excess-at-most",
]
Requirement = Literal["supported", "guaranteed", "likely", "not-contradicted"]
MissingPolicy = Literal["worst-case", "error", "drop"]
KeyPath = tuple[str | int, ...]
# What the cells of a wide table of predictions are called, where the declaration gives them no name.
WIDE_PREDICTION = "prediction"


def _only(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy in which these keys are set."""
        return self.model_copy(update=changes)

    def has(self, key: str) -> bool:
        """Whether the key was written, rather than left to its default."""
        return key in self.model_fields_set


class Location(TomlTable):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Data(TomlTable):
    paths: NameList | dict[str, NameList] = Field([], description="Files, folders, globs or URLs; or a table by model.")
    model: str = Field("model", description="The column that names the model.")
    id: Annotated[NameList, Field(min_length=1)] = Field(
        ["id"], description="The columns that identify an observation."
    )
    pair_by_row: Boolean = Field(False, description="Pair each model's rows by position, not by id.")
    kind: Literal["sample", "population"] = Field("sample", description="Independent draws, or the whole distribution.")
    alpha: Annotated[Number, Field(ge=1e-9, le=0.5)] = Field(0.05, description="Chance of a wrong verdict, per loss.")
    weight: NonBlankText | None = Field(None, description="A column of weights, none negative.")
    cluster: NonBlankText | list[NonBlankText] | None = Field(
        None, description="The column that names the independent unit, or several that cross; [] infers none."
    )
    time: Annotated[NonBlankText | Literal[False] | None, BeforeValidator(column_or_false)] = Field(
        None, description="The column of dates or times, where nearby rows are related; false infers none."
    )
    folds: Annotated[Literal[False] | int | None, BeforeValidator(folds_or_false)] = Field(
        None, description="The k of cross-validation, where each row is one fold's score; false infers none."
    )
    repeat: NonBlankText | None = Field(None, description="The column that tells repeated runs apart.")
    repeat_is: Literal["training", "sampling", "resampling"] = Field(
        "training", description="What differs between the runs; resampling is training with other test rows each run."
    )
    slices: NameList = Field([], description="Columns whose values each get a leaderboard.")
    rank_slices: bool = Field(
        True, description="False leaves out those leaderboards, and claims may still name slices."
    )
    macro: NonBlankText | None = Field(None, description="A column of groups, each given the same total weight.")
    candidates_tried: Count | None = Field(None, description="How many models the reported ones were picked from.")
    failed: NonBlankText | dict[NonBlankText, ValueList] | None = Field(
        None, description="A column that is true or non-empty where a run failed, or {column: values}."
    )
    same: NameList = Field([], description="Columns that must agree between models for one id.")
    expected_observations: Count | dict[str, dict[Label, Count]] | None = Field(
        None, description="How many ids the full set has: in all, or as {slice column: {value: count}}."
    )
    missing: MissingPolicy = Field("worst-case", description="How missing values are treated.")
    require: Requirement | None = Field(None, description="The default for every claim and document.")
    models: NameList | None = Field(None, description="Keep only these models.")
    where: dict[str, Label] = Field({}, description="Keep the rows where each column equals its value.")
    layout: Literal["long", "wide", "tidy"] = Field("long", description="How the table is arranged.")
    model_columns: NameList | None = Field(None, description="In a wide table, the columns that are models.")
    pool_splits: Boolean = Field(False, description="Audit training rows together with test rows.")
    outcome: NonBlankText | None = Field(None, description="The column of true outcomes.")
    prediction: Annotated[
        NonBlankText | None, BeforeValidator(_only, json_schema_input_type=str | list[str] | None)
    ] = Field(None, description="The column of predictions; or several, which are a model each.")
    decision: NonBlankText | None = Field(
        None, description="The column of predicted labels beside scores. Accuracy, F1 and their kin are taken from it."
    )
    positive: Label | None = Field(None, description="The class that recall, precision and a single score are of.")
    prediction_is: Literal["margin", "probability", "label", "value"] | None = Field(
        None, description="What the predictions are."
    )

    def requirement_of(self, claimant: "ClaimSpec | Document") -> Requirement:
        """Its own `require` if that is written, else the default for this data, else that for its kind."""
        return claimant.require if claimant.has("require") else self.require or claimant.require

    @property
    def clusters(self) -> list[str]:
        return [self.cluster] if isinstance(self.cluster, str) else list(dict.fromkeys(self.cluster or ()))

    @property
    def predicted(self) -> list[str]:
        """The columns that hold what a model said."""
        return [name for name in (self.prediction, self.decision) if name]

    @property
    def failed_values(self) -> dict[str, list[str] | None]:
        """By column, the values that mark a failed run; None where any true or non-empty one does."""
        return {self.failed: None} if isinstance(self.failed, str) else dict(self.failed or {})

    @property
    def unit_column(self) -> str | None:
        """The first declared cluster, whose rows the scan keeps together."""
        return next(iter(self.clusters), None)

    @model_validator(mode="before")
    @classmethod
    def _several_predictions_are_wide(cls, keys: Any) -> Any:
        columns = keys.get("prediction") if isinstance(keys, dict) else None
        if isinstance(columns, list | tuple) and len(columns) > 1:
            return {"layout": "wide", **keys, "model_columns": columns, "prediction": WIDE_PREDICTION}
        return keys


class LossSpec(TomlTable):
    source: Literal["column", "computed", "none"] = Field("column", description="Where the values come from.")
    column: NonBlankText | None = Field(None, description="The column; by default the loss's name.")
    kind: str | None = Field(None, description="A catalogue entry; by default the loss's name, if it is one.")
    higher_is_better: Boolean | None = Field(None, description="The direction of the column.")
    bounds: Bounds | dict[str, Bounds] | None = Field(None, description="[lowest, highest], or a table by model.")
    bounds_hold: Literal["always", "almost-surely", "in-sample"] = Field("always", description="When they hold.")
    width: NonNegative | None = Field(None, description="The interval width that the author uses.")
    per: NonBlankText | None = Field(None, description="A column of denominators, such as tokens.")
    after_mean: Literal["sqrt", "exp"] | None = Field(None, description="Applied to the mean, as in RMSE.")
    relative_to: Label | None = Field(None, description="Divide each row by this model's.")
    clip: Bounds | None = Field(None, description="Clip each row, or each ratio, to [lowest, highest].")
    mean: Literal["arithmetic", "geometric", "skill", "win-rate", "rank"] = Field(
        "arithmetic", description="The average."
    )
    quantile: Annotated[Number, Field(gt=0, lt=1)] | None = Field(
        None, description="Report this quantile of the column in place of its mean, such as 0.95."
    )
    over_repeats: NonBlankText | None = Field(
        None, description="In place of the mean of an id's repeats: pass@K, pass^K, majority, max, min or median."
    )
    scaled_by: NonBlankText | None = Field(
        None, description="For mase, the column with each series' naive training error."
    )
    level: Annotated[Number, Field(gt=0, lt=1)] | None = Field(
        None, description="For pinball, the quantile that is forecast, such as 0.9."
    )
    threshold: Number | dict[str, Number] | None = Field(
        None, description="A prediction above it is positive; or a table by model."
    )
    fpr: Annotated[Number, Field(gt=0, lt=1)] | None = Field(
        None, description="For recall_at_fpr, the share of negatives that may be called positive."
    )
    costs: list[list[Number]] | dict[str, dict[str, Number]] | None = Field(
        None, description="For cost_weighted, costs[outcome][prediction]: lists by class number, or tables by label."
    )
    average: Literal["macro"] | None = Field(None, description="Average recall and the like over all classes.")
    link: Boolean = Field(False, description="Turn each margin into a probability by its model's trained_with loss.")
    derived_from: str | None = Field(None, description="The loss that this one is a transform of.")
    transform: Literal["affine", "normalized", "nonlinear", "square", "sqrt", "log"] = Field(
        "affine", description="How it follows from derived_from."
    )
    scale: Number | dict[str, Number] | None = Field(None, description="The affine scale, or a table by model.")
    offset: Number | dict[str, Number] | Literal["per-observation"] | None = Field(
        None, description="The affine offset, or a table by model."
    )
    mean_of: Annotated[NameList, Field(min_length=1)] | None = Field(None, description="Losses averaged into this one.")
    labelled: Literal["at-random"] | None = Field(
        None, description="It was measured on a random subset of the ids, so the rest are no gaps."
    )
    surrogate_for: str | None = Field(None, description="The target loss that this one stands in for.")
    epsilon: NonNegative | None = Field(None, description="A bound on |surrogate − target| for every row.")
    epsilon_holds: Literal["always", "in-sample"] = Field("always", description="When epsilon holds.")
    optimal_risk: Number = Field(0.0, description="A lower bound on the least possible risk.")
    optimal_over: Literal["all-functions", "class"] = Field("all-functions", description="What it is least over.")
    includes_penalty: Boolean = Field(False, description="The column holds a regularised objective.")
    applies_to: dict[str, NameList] = Field(
        {}, description="The loss exists only where each column has one of its values."
    )
    aliases: NameList = Field([], description="Other names for it in documents.")

    @property
    def is_from_predictions(self) -> bool:
        return self.source == "computed" and self.derived_from is None and not self.mean_of

    def threshold_for(self, model: str | None) -> float | None:
        return self.threshold.get(model or "") if isinstance(self.threshold, dict) else self.threshold


class ModelSpec(TomlTable):
    aliases: NameList = Field([], description="Other names for it in documents.")
    trained_with: str | None = Field(None, description="The catalogue kind that it was trained with.")
    calibrated: Boolean = Field(False, description="Its scores were mapped to probabilities afterwards.")


class SliceSpec(TomlTable):
    aliases: NameList = Field([], description="Other names for it in documents.")


class ClaimSpec(TomlTable):
    type: ClaimTypeName = Field(description="What is claimed.")
    loss: str = Field(description="The loss that the claim is about.")
    id: Label | None = Field(None, description="A name for the claim; generated if left out.")
    model: Label | None = Field(None, description="The model that the claim is about.")
    than: Label | None = Field(None, description="The model that it is compared with.")
    margin: Number | Printed | None = Field(None, description='A number, or a share of R(than) such as "2%".')
    value: Number | Printed | None = Field(None, description="A threshold, or a stated number as printed.")
    radius: NonNegative | None = Field(None, description="The largest gap to the best model, in units of risk.")
    radius_unit: str = Field("risk", description="What the radius measures.")
    members: NameList | None = Field(None, description="The models within the radius.")
    reference: Label | None = Field(None, description="The model taken as the population minimiser.")
    via: str | None = Field(None, description="The loss that the author argued from.")
    than_loss: str | None = Field(None, description="The loss that `than` was measured in.")
    scope: Literal["population", "observed"] = Field("population", description="About all data, or these rows only.")
    planned: Boolean = Field(False, description="Fixed before the data was seen.")
    require: Requirement = Field("supported", description="The verdicts that pass.")
    where: dict[str, Label] | None = Field(None, description="Narrows data.where, for this claim.")
    macro: NonBlankText | None = Field(None, description="In place of data.macro, for this claim.")
    each: NonBlankText | None = Field(None, description="A column: make one claim for each of its values.")

    @property
    def named_models(self) -> list[str]:
        """`model` and then `than`, where given."""
        return [model for model in (self.model, self.than) if model is not None]


class Claim(ClaimSpec):
    """A claim from any source, with where it was made and what only documents can say."""

    location: Location | None = None
    # The sentence or table cell as written.
    statement: str | None = None
    # A `best` claim about only these models; `model` may be among them.
    among: list[str] | None = None
    # A bold cell: a `best` claim about the observed risks over each model's own rows, which a tie satisfies.
    highlighted: bool = False
    # For `best`: the models that print better in a document's table, and that it is not compared with.
    apart_from: list[str] | None = None
    # A `value` that is the difference from `than` as a share of that model's risk.
    is_relative: bool = False
    # The x of "± x" as printed, on the scale of `value` and without a percent sign.
    error_bar: str | None = None
    # With `macro`: average over only these of that column's values.
    macro_values: list[str] | None = None
    is_from_document: bool = False
    # Its changes are worked out even where it holds.
    lists_changes: bool = False


class Document(TomlTable):
    path: NonBlankText = Field(description="An evaluation report, such as a README, a paper or a notebook.")
    require: Requirement = Field("likely", description="The verdicts that pass.")
    loss: str | None = Field(None, description="The loss meant where a table or sentence names none.")


class Ignore(TomlTable):
    rule: str = Field(description="The rule whose findings no longer count.")
    reason: NonBlankText = Field(description="Why. It is shown in the report.")
    claim: Label | None = Field(None, description="Only the findings on this claim.")
    loss: str | None = Field(None, description="Only the findings on this loss.")
    models: NameList | None = Field(None, description="Only the findings that name no other models than these.")


class Declaration(TomlTable):
    """What the loss tables hold, and what is claimed about them."""

    data: Data = Field(default_factory=Data)
    losses: dict[str, LossSpec] = {}
    models: dict[Label, ModelSpec] = {}
    # By column, and then by value.
    slices: dict[str, dict[Label, SliceSpec]] = {}
    claims: list[ClaimSpec] = []
    documents: list[Document] = []
    ignore: list[Ignore] = []

    _file: str | None = PrivateAttr(None)
    _folder: Path = PrivateAttr(default_factory=Path)
    _text: str | None = PrivateAttr(None)
    _lines: dict[KeyPath, int] = PrivateAttr(default_factory=dict)

    @property
    def file(self) -> str | None:
        """The file as messages show it; None for a declaration that was never a file."""
        return self._file

    @property
    def folder(self) -> Path:
        """What its paths are relative to."""
        return self._folder

    @property
    def text(self) -> str | None:
        """The TOML as written."""
        return self._text

    def locate(self, *keys: str | int) -> Location | None:
        """Where a key such as ("losses", "mse", "bounds") stands, or else the nearest table around it."""
        if self._file is None:
            return None
        lines = (self._lines.get(keys[:length]) for length in range(len(keys), 0, -1))
        return Location(file=self._file, line=next(filter(None, lines), 1))

    def place(self, *keys: str | int) -> str:
        """The start of an error message about a key: its file and line, then its dotted name."""
        name = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
        return ": ".join(filter(None, [str(self.locate(*keys) or "declaration"), name]))
