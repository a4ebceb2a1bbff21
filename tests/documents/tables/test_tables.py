import math

import pytest

from documents.reading import ACCURACY, LOG_LOSS, claims, statements
from lossaudit.documents import LossTerm, Vocabulary


def pipe(*rows):
    header, *body = rows
    return "".join(f"| {row} |\n" for row in (header, "|".join(["---"] * (header.count("|") + 1)), *body))


def unchecked(folder, text, **options):
    return [(it.kind, it.text) for it in statements(folder, text, **options) if not it.claims]


def bold(folder, text, *args, **options):
    return [claim for claim in claims(folder, text, *args, **options) if claim.startswith("best")]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("0.900", "0.900"),
        (".9", ".9"),
        ("90.0", "90.0%"),
        ("90 %", "90%"),
        ("100", "100%"),
        ("1.00", "1.00"),
        ("120", "120"),
        ("−0.1", "-0.1"),
        ("90,5", "90.5%"),
        ("0,900", "0.900"),
        ("0.90(1)", "0.90"),
        ("90.0 (+1.2)", "90.0%"),
        ("0.90 [0.88, 0.92]", "0.90"),
        ("90.0\\*", "90.0%"),
        ("90.0†", "90.0%"),
        ("🥇 90.0", "90.0%"),
        ("90.0<sup>1</sup>", "90.0%"),
        ("90.0[^a]", "90.0%"),
        ("`0.90`", "0.90"),
        ("9.0 × 10⁻¹", "9.0e-1"),
        ("90.0 ± 0.9", "90.0% ±0.9"),
        ("90.0% +/- 0.9%", "90.0% ±0.9"),
        ("90.0 (±0.9)", "90.0% ±0.9"),
        ("90.0<sub>±0.9</sub>", "90.0% ±0.9"),
        ("90.0 &plusmn; 0.9", "90.0% ±0.9"),
        ("$90.0_{\\pm 0.9}$", "90.0% ±0.9"),
        ("~~0.8~~ 0.9", "0.9"),
    ],
)
def test_cell(tmp_path, cell, value):
    assert claims(tmp_path, pipe("Model | Accuracy", f"forest | {cell}")) == [f"forest accuracy = {value}"]


@pytest.mark.parametrize(
    "cell", ["~90", "\\>90", "≈ 0.9", "88-90", "90/100", "0.9 (5-shot)", "90 80", "1.2k", "+10.0", "0.9.1"]
)
def test_cell_that_is_no_plain_number_is_unchecked(tmp_path, cell):
    text = pipe("Model | Accuracy", "linear | 0.8", f"forest | {cell}")
    assert claims(tmp_path, text) == ["linear accuracy = 0.8"]
    assert [kind for kind, _ in unchecked(tmp_path, text)] == ["cell"]


@pytest.mark.parametrize("cell", ["", "-", "—", "n/a"])
def test_empty_cell_is_no_statement(tmp_path, cell):
    assert len(statements(tmp_path, pipe("Model | Accuracy", f"forest | {cell}", "linear | 0.8"))) == 1


@pytest.mark.parametrize(
    "header", ["Acc.", "ACCURACY ↑", "Test accuracy", "correct", "Accuracy (higher is better)", "Accuracy<sup>1</sup>"]
)
def test_loss_label(tmp_path, header):
    assert claims(tmp_path, pipe(f"Model | {header}", "forest | 0.9")) == ["forest accuracy = 0.9"]


@pytest.mark.parametrize(
    "header",
    ["Train accuracy", "Top-5 accuracy", "Δ accuracy", "Accuracy std", "Accuracy (±)", "Accuracy ×10", "acc@5"],
)
def test_label_of_another_quantity(tmp_path, header):
    assert claims(tmp_path, pipe(f"Model | {header}", "forest | 0.9")) == []


@pytest.mark.parametrize("name", ["KNN_5", "knn 5", "**knn-5** (ours)", "[kNN-5](x.md)", "knn-5 [3]", "knn-5†"])
def test_model_label(tmp_path, name):
    assert claims(tmp_path, pipe("Model | Accuracy", f"{name} | 0.8")) == ["knn-5 accuracy = 0.8"]


@pytest.mark.parametrize("name", ["knn", "knn-50", "knn-5+", "knn-5 (tuned)", "+ knn-5", "knn-5 final", "knn-5 (2)"])
def test_near_miss_suggests_an_alias(tmp_path, name):
    _, missed = statements(tmp_path, pipe("Model | Accuracy", "forest | 0.9", f"{name} | 0.8"))
    assert (missed.kind, missed.location.line, missed.claims) == ("row", 4, ())
    assert f'--alias "{name}=knn-5"' in missed.fix


def test_names_that_differ_only_in_punctuation_need_their_own_spelling(tmp_path):
    vocabulary = Vocabulary({"a.b": [], "a-b": []}, {"accuracy": ACCURACY})
    text = pipe("Model | Accuracy", "a-b | 0.9", "A B | 0.8")
    assert claims(tmp_path, text, vocabulary=vocabulary) == ["a-b accuracy = 0.9"]


def test_synonyms_bind_only_where_they_have_one_meaning(tmp_path):
    squared = LossTerm([], "sq", "mse", False, (0, math.inf))
    root = LossTerm([], "sq", "mse", False, (0, math.inf), plain=False)
    text = pipe("Model | MSE | Root mean squared error", "forest | 4.0 | 2.0")
    read = lambda losses: claims(tmp_path, text, vocabulary=Vocabulary({"forest": []}, losses))  # noqa: E731
    assert read({"sq": squared, "rmse": root}) == ["forest sq = 4.0", "forest rmse = 2.0"]
    assert read({"rmse": root}) == ["forest rmse = 2.0"]
    assert read({"one": squared, "two": squared}) == []


def test_percentages_are_decided_by_the_column(tmp_path):
    text = pipe("Model | Accuracy | Log loss", "forest | 90.0 | 1.5", "linear | 0.9 | 0.3")
    assert claims(tmp_path, text)[1:] == ["forest log_loss = 1.5", "linear accuracy = 0.9%", "linear log_loss = 0.3"]
    assert claims(tmp_path, pipe("Model | Accuracy (%)", "forest | 0.9")) == ["forest accuracy = 0.9%"]
    assert claims(tmp_path, pipe("Model | Accuracy", "forest | 90.0", "linear | 0.800"))[1] == "linear accuracy = 0.800"


def test_loss_stored_in_percent_keeps_its_scale(tmp_path):
    vocabulary = Vocabulary({"forest": []}, {"bleu": LossTerm([], "bleu", None, True, (0, 100))})
    assert claims(tmp_path, pipe("Model | BLEU (%)", "forest | 31.2"), vocabulary=vocabulary) == ["forest bleu = 31.2"]


def test_models_as_columns(tmp_path):
    text = pipe(" | forest | linear | other", "Params | 10 | 2 | 3", "accuracy | **90%** | 80% | 1%", "F1 | 1 | 2 | 3")
    assert claims(tmp_path, text) == [
        "forest accuracy = 90%",
        "best forest accuracy of forest,linear",
        "linear accuracy = 80%",
    ]
    assert unchecked(tmp_path, text) == [("column", "other"), ("row", "F1")]


def test_descriptive_columns_are_left_alone(tmp_path):
    text = pipe("Rank | Model | Type | Params | Accuracy | Notes", "1 | forest | trees | 7B | 0.9 | 100 trees")
    assert [len(it.claims) for it in statements(tmp_path, text)] == [1]


def test_table_about_something_else_makes_no_statement(tmp_path):
    text = pipe("Option | Default", "rate | 0.1") + "\n" + pipe("Model | Trees", "forest | 100")
    assert len(statements(tmp_path, text + "\nforest has the best accuracy.")) == 1


def test_two_tables_side_by_side(tmp_path):
    text = pipe("Model | Accuracy | Model | Accuracy", "forest | 0.9 | linear | 0.8")
    assert claims(tmp_path, text) == ["forest accuracy = 0.9", "linear accuracy = 0.8"]


def test_column_per_slice_with_an_average(tmp_path):
    text = pipe("Model | Size | Law | Art | Avg. | Overall", "forest | 3 | 91 | 89 | 90 | 90.2")
    assert claims(tmp_path, text, loss="accuracy") == [
        "forest accuracy = 91% @law",
        "forest accuracy = 89% @art",
        "forest accuracy = 90% over law,art",
        "forest accuracy = 90.2%",
    ]
    assert claims(tmp_path, text) == []


def test_row_per_slice_with_an_average(tmp_path):
    text = "Accuracy by subject:\n\n" + pipe("Subject | forest", "law | 91", "art | 89", "Mean | 90")
    assert claims(tmp_path, text)[-1] == "forest accuracy = 90% over law,art"


@pytest.mark.parametrize(
    "rows",
    [
        ("Model | Law | Music | Avg", "forest | 91 | 70 | 80.5"),
        ("Model | Accuracy | Log loss | Avg", "forest | 0.9 | 0.5 | 0.7"),
        ("Model | Law | Art | Avg", "forest | 91 | ~70 | 80.5"),
    ],
)
def test_average_of_unknown_parts_is_unchecked(tmp_path, rows):
    found = statements(tmp_path, pipe(*rows), loss="accuracy")
    assert "Avg" in found[-1].text
    assert not found[-1].claims


def test_second_header_row_in_a_pipe_table(tmp_path):
    text = pipe(" | Law | | Art | ", "Model | Acc | NLL | Acc | NLL", "forest | 91 | 0.4 | 89 | 0.6")
    assert claims(tmp_path, text) == [
        "forest accuracy = 91% @law",
        "forest log_loss = 0.4 @law",
        "forest accuracy = 89% @art",
        "forest log_loss = 0.6 @art",
    ]


def test_label_left_empty_is_the_one_above(tmp_path):
    text = pipe("Subject | Model | Accuracy", "law | forest | 91", " | linear | 81", "art | forest | 89")
    assert claims(tmp_path, text)[1:] == ["linear accuracy = 81% @law", "forest accuracy = 89% @art"]


@pytest.mark.parametrize(
    "rows",
    [
        ("Model | Epoch | Accuracy", "forest | 1 | 0.5", "forest | 2 | 0.9"),
        ("Model | Setting | Accuracy", "forest | easy | 0.5", "forest | hard | 0.9", "linear | hard | 0.1"),
        ("Model | Dataset | Accuracy", "forest | MNIST | 0.5", "linear | CIFAR | 0.9"),
        ("Model | Split | Accuracy", "forest | train | 0.99"),
        ("Model | Subject | Accuracy", "forest | music | 0.5"),
    ],
)
def test_rows_of_unknown_settings_are_unchecked(tmp_path, rows):
    assert claims(tmp_path, pipe(*rows)) == []


def test_headings_name_the_slice_the_loss_or_the_model(tmp_path):
    by_slice = "## Results on law\n\n" + pipe("Model | Accuracy", "forest | 91")
    by_loss = "\n## Log loss\n\n" + pipe("Model | Art", "forest | 0.6")
    by_model = "\n## linear\n### Results\n\n" + pipe("Metric | Value", "Accuracy | 0.8") + "\n- Log loss: 0.3\n"
    assert claims(tmp_path, by_slice + by_loss + by_model) == [
        "forest accuracy = 91% @law",
        "forest log_loss = 0.6 @art",
        "linear accuracy = 0.8",
        "linear log_loss = 0.3",
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("The table below is for law.", ["forest accuracy = 91% @law"]),
        ("Table 1: Accuracy. The gap is widest on law.", ["forest accuracy = 91%"]),
        ("## Law, physics and art", ["forest accuracy = 91%"]),
        ("## Law and art", []),
        ("## All subjects except law", []),
        ("forest is strongest on law:", []),
        ("## F1", []),
    ],
)
def test_title_that_may_narrow_a_table(tmp_path, title, expected):
    assert claims(tmp_path, f"{title}\n\n" + pipe("Model | Score", "forest | 91"), loss="accuracy") == expected


def test_second_table_of_other_data_is_unchecked(tmp_path):
    main = "## Results\n\n" + pipe("Model | Accuracy", "forest | 90", "linear | 80")
    other = pipe("Model | Accuracy", "forest | 70", "linear | 60")
    assert len(claims(tmp_path, f"{main}\n## Noisy labels\n\n{other}")) == 2
    assert len(claims(tmp_path, f"{main}\n## Summary\n\n{other}")) == 4
    assert len(claims(tmp_path, f"{main}\n## In brief\n\n{other.replace('70', '0.9')}")) == 4
    assert claims(tmp_path, f"## On the training set\n\n{other}") == []


def test_bold_is_among_the_models_with_other_numbers(tmp_path):
    text = pipe("Model | Acc", "forest | **0.9**", "linear | <u>0.8</u>", "knn-5 | __0.9__", "human | 1.0")
    assert bold(tmp_path, text) == ["best forest accuracy of forest,linear", "best knn-5 accuracy of linear,knn-5"]
    claim = statements(tmp_path, text)[0].claims[1]
    assert (claim.highlighted, claim.scope, claim.location.line) == (True, "observed", 3)


@pytest.mark.parametrize(
    ("text", "is_checked"),
    [
        (pipe("Model | Acc", "forest | **0.9**", "linear | 0.8", "other | 0.95"), False),
        (pipe("Model | NLL", "forest | **0.2**", "linear | 0.3", "other | 0.1"), False),
        (pipe("Metric | forest | linear | other", "Acc | **0.9** | 0.8 | 0.95"), False),
        (pipe("Model | Acc", "forest | **0.9**", "linear | 0.8", "other | 0.95 / 0.7"), False),
        (pipe("Model | Acc", "forest | **90.0**", "linear | 80.0", "other (5-shot) | 95.0"), False),
        (pipe("Model | Open | Acc", "other | no | 0.95", "forest | yes | **0.9**", "linear | yes | 0.8"), False),
        (pipe("Model | Acc", "forest | **0.9**", "linear | 0.8", "other | 85.0%"), True),
        (pipe("Metric | forest | linear | Questions", "Acc | **0.9** | 0.8 | 500"), True),
        (pipe("Model | Acc", "forest | **0.9**", "linear | 0.8", "other | 0.90"), True),
        (pipe("Metric | forest | linear | Δ | Std | p-value", "NLL | **0.2** | 0.3 | -0.1 | 0.01 | 0.04"), True),
        (pipe("Model | NLL", "forest | **0.2**", "linear | 0.3", "Relative improvement (%) | 0.1"), True),
        (pipe("Model | Acc", "forest | **0.9**", "linear | 0.8", "other | [99]"), True),
        (pipe("Model | Acc | Speed | Other", "forest | **0.9** | 5.5 | 0.99", "linear | 0.8 | 2.5 | 0.98"), True),
    ],
)
def test_bold_names_an_unknown_model_that_beats_it(tmp_path, text, is_checked):
    reasons = [it.reason for it in statements(tmp_path, text) if it.reason]
    [best] = [claim for it in statements(tmp_path, text) for claim in it.claims if claim.type == "best"]
    assert (best.apart_from is None) == is_checked
    assert any("prints a better number" in reason for reason in reasons) != is_checked


@pytest.mark.parametrize(
    "text",
    [
        pipe("Model | Acc | NLL", "forest | 0.9 | 0.5", "**linear** | **0.8** | **0.3**"),
        pipe("Model | Acc", "forest | 0.9", "**linear** | 0.8"),
        pipe("Model | Acc", "forest | 0.9", "linear | 0.8 **(2)**"),
        pipe("Model | Acc", "forest | **0.9**", "linear | **0.8**", "knn-5 | **0.7**"),
        pipe("Model | Acc", "forest | **0.9**", "linear | **0.8**", "knn-5 | 0.7")
        + "\nBold: not significantly worse than the best.",
    ],
)
def test_bold_that_does_not_say_best(tmp_path, text):
    assert claims(tmp_path, text)
    assert not [claim for claim in bold(tmp_path, text) if claim.startswith(("best linear accuracy", "best knn-5"))]


def test_emphasised_row_is_noted_where_it_is_not_the_best(tmp_path):
    text = pipe("Model | Acc | NLL", "forest | 0.9 | 0.5", "**linear** | **0.8** | **0.3**")
    assert bold(tmp_path, text) == ["best linear log_loss of forest,linear"]
    assert unchecked(tmp_path, text) == [("cell", "linear · Acc: 0.8")]


def test_only_bold_cell_alone_in_its_block_is_against_the_whole_table(tmp_path):
    text = pipe("Model | Acc", "*Baselines* | ", "forest | 0.9", "knn-5 | 0.7", "*Ours* | ", "linear | **0.8**")
    assert bold(tmp_path, text) == ["best linear accuracy of forest,knn-5,linear"]


def test_unknown_label_under_a_loss_is_unchecked(tmp_path):
    text = "<table><tr><td><td colspan=2>Accuracy<tr><td>Model<td>Dev<td>Test<tr><td>forest<td>70<td>90</table>"
    assert claims(tmp_path, text) == ["forest accuracy = 90%"]


def test_bold_within_titled_blocks(tmp_path):
    text = pipe("Model | Acc", "*Large* | ", "forest | 0.9", "*Small* | ", "linear | **0.8**", "knn-5 | 0.7")
    assert bold(tmp_path, text) == ["best linear accuracy of linear,knn-5"]


def test_html_table(tmp_path):
    text = """<table>
<caption>Accuracy (%)</caption>
<tr><th rowspan=2>Model<th colspan="2">Subject<th rowspan=2>Avg
<tr><th>Law<th>Art
<!-- <tr><td>knn-5<td>1<td>1<td>1 -->
<tr><td>forest</td><td><b>91</b></td><td>0.5</td><td>45.8</td></tr>

<tr><td>linear</td>
<td>81</td><td style="font-weight: bold">79</td><td>

80

</td></tr>
</table>"""
    found = statements(tmp_path, text)
    assert [it.location.line for it in found] == [6, 6, 6, 9, 9, 11]
    assert claims(tmp_path, text) == [
        "forest accuracy = 91% @law",
        "best forest accuracy of forest,linear @law",
        "forest accuracy = 0.5% @art",
        "forest accuracy = 45.8% over law,art",
        "linear accuracy = 81% @law",
        "linear accuracy = 79% @art",
        "best linear accuracy of forest,linear @art",
        "linear accuracy = 80% over law,art",
    ]


def test_numbers_as_slice_values(tmp_path):
    vocabulary = Vocabulary({"forest": []}, {"log_loss": LOG_LOSS}, {"horizon": ["24", "96"]})
    expected = ["forest log_loss = 0.4 @24", "forest log_loss = 0.6 @96"]
    assert claims(tmp_path, pipe("Horizon | forest", "24 | 0.4", "96 | 0.6"), vocabulary=vocabulary) == expected
    assert claims(tmp_path, pipe("Model | 24 | 96", "forest | 0.4 | 0.6"), vocabulary=vocabulary) == expected


def test_row_that_describes_the_models_loses_nothing(tmp_path):
    text = pipe(" | Task | forest | linear", " | Architecture | trees | dense", "Exams | law (acc) | 91 | 81")
    assert claims(tmp_path, text, loss="accuracy") == ["forest accuracy = 91% @law", "linear accuracy = 81% @law"]


@pytest.mark.parametrize(("cell", "value"), [("190/200 (95.0%)", "95.0%"), ("$0.56", "0.56")])
def test_count_with_its_share_and_price(tmp_path, cell, value):
    assert claims(tmp_path, pipe("Model | Accuracy", f"forest | {cell}")) == [f"forest accuracy = {value}"]


def test_losses_in_the_corner_name_the_halves_of_each_cell(tmp_path):
    text = pipe("5-shot (Acc / NLL) | Law | Art", "forest | 91.0 / 0.31 | 89.0 / 0.42")
    assert claims(tmp_path, text) == [
        "forest accuracy = 91.0% @law",
        "forest log_loss = 0.31 @law",
        "forest accuracy = 89.0% @art",
        "forest log_loss = 0.42 @art",
    ]
