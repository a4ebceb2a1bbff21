"""Names and numbers confirm each other, and a tie never bends to fit a wrong number."""

import random

import pandas as pd
import pytest

import lossaudit
from documents.reading import ACCURACY, claims
from lossaudit.documents import LossTerm, Vocabulary

MEANS = {
    "lab/Heron-7B": (0.8123, 0.6471, 0.7219),
    "lab/Heron-70B": (0.9034, 0.7752, 0.8466),
    "wren": (0.5518, 0.4127, 0.6383),
}
TASKS = ("birds", "cars_v2", "plants")
HEADER = "| Model | Birds | Cars | Plants |\n|-|-|-|-|\n"
SMALL, LARGE, WREN = ("81.23 | 64.71 | 72.19", "90.34 | 77.52 | 84.66", "55.18 | 41.27 | 63.83")


def audit(folder, text, alias="", column="task"):
    rows = [
        {"model": model, "id": f"{task}{side}", column: task, "wer": mean + side / 100}
        for model, means in MEANS.items()
        for task, mean in zip(TASKS, means, strict=True)
        for side in (-1, 1)
    ]
    pd.DataFrame(rows).to_csv(folder / "rows.csv", index=False)
    (folder / "report.md").write_text(text)
    declaration = '[data]\npaths = ["rows.csv"]\n[losses.wer]\n[[documents]]\npath = "report.md"\n' + alias
    (folder / "lossaudit.toml").write_text(declaration)
    return lossaudit.check(declaration=folder / "lossaudit.toml")


def table(*rows):
    return HEADER + "".join(f"| {label} | {numbers} |\n" for label, numbers in rows)


def verdicts(report, model):
    return [claim.verdict for claim in report.claims if claim.models == [model]]


def test_loose_names_the_slice_column_and_the_scale_are_found(tmp_path):
    report = audit(tmp_path, table(("Heron 7B", SMALL), ("Heron 70B", LARGE), ("Songbird", WREN)))
    assert [claim.verdict for claim in report.claims] == ["supported"] * 9
    ties = {tie["label"]: (tie["name"], tie["how"]) for tie in report.to_dict()["documents"][0]["ties"]}
    assert ties["Songbird"] == ("wren", "3 of 3 numbers alone")
    assert ties["Cars"] == ("cars_v2", "a like name and 3 of 3 numbers")


@pytest.mark.parametrize("label", ["lab/Heron-7B", "Heron 7B"])
def test_row_with_the_figures_of_another_model_fails(tmp_path, label):
    report = audit(tmp_path, table((label, WREN), ("Heron 70B", LARGE)))
    assert verdicts(report, "lab/Heron-7B") == ["contradicted"] * 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_label_that_one_table_ties_is_known_in_the_others(tmp_path, order):
    stale = "| Model | Birds |\n|-|-|\n| lab/Heron-7B | 81.23 |\n| lab/Heron-70B | 90.34 |\n| Songbird | 50.00 |\n"
    whole = "| Model | Cars | Plants |\n|-|-|-|\n| lab/Heron-7B | 64.71 | 72.19 |\n| Songbird | 41.27 | 63.83 |\n"
    report = audit(tmp_path, "\n".join([stale, whole][::order]))
    assert sorted(verdicts(report, "wren")) == ["contradicted", "supported", "supported"]


@pytest.mark.parametrize("order", [1, -1])
def test_each_table_may_have_its_own_baseline(tmp_path, order):
    main = "| Model | Birds |\n|-|-|\n| lab/Heron-7B | 81.23 |\n| lab/Heron-70B | 90.34 |\n| Baseline | 50.00 |\n"
    ablation = "| Model | Cars | Plants |\n|-|-|-|\n| lab/Heron-7B | 64.71 | 72.19 |\n| Baseline | 41.27 | 63.83 |\n"
    assert verdicts(audit(tmp_path, "\n".join([main, ablation][::order])), "wren") == ["supported"] * 2


def test_variant_is_unchecked_and_its_cells_are_counted(tmp_path):
    report = audit(tmp_path, table(("Heron 7B + search", "88.01 | 70.02 | 79.03"), ("wren", WREN)))
    document = report.to_dict()["documents"][0]
    assert (document["checked"], document["unchecked"]) == (3, 3)


def test_one_round_number_ties_nothing(tmp_path):
    report = audit(tmp_path, table(("Songbird", "55 | - | -"), ("Heron 70B", LARGE)))
    assert verdicts(report, "wren") == []


def test_slice_alias_decides_without_numbers(tmp_path):
    text = "| Model | Vehicles |\n|-|-|\n| wren | 0.5 |\n"
    report = audit(tmp_path, text, alias='[slices.task.cars_v2]\naliases = ["Vehicles"]\n')
    assert verdicts(report, "wren") == ["contradicted"]


def test_slice_column_needs_no_usual_name(tmp_path):
    report = audit(tmp_path, table(("Heron 7B", SMALL), ("wren", WREN)), column="photo_kind")
    assert [claim.verdict for claim in report.claims] == ["supported"] * 6


def test_cluster_is_not_taken_for_the_slice_column(tmp_path):
    report = audit(tmp_path, "| Model | WER |\n|-|-|\n| wren | 0.5 |\n", column="speaker")
    assert "Sliced by" not in str(report.to_dict())


def test_offered_aliases_are_a_declaration_that_needs_no_inference(tmp_path):
    text = table(("Heron 7B", SMALL), ("Songbird", WREN))
    (note,) = (each for each in audit(tmp_path, text).findings if each.rule == "inferred-name")
    aliases = "".join("[" + line.replace(".aliases", "]\naliases") + "\n" for line in note.evidence["aliases"])
    report = audit(tmp_path, text, alias=aliases)
    assert [claim.verdict for claim in report.claims] == ["supported"] * 6
    assert "inferred-name" not in [each.rule for each in report.findings]


@pytest.mark.parametrize("label", ["Heron 7B (tuned)", "Grey Heron 7B"])
@pytest.mark.parametrize("other", [WREN, SMALL], ids=["copied", "swapped"])
def test_loose_name_with_the_numbers_of_another_row_fails(tmp_path, label, other):
    report = audit(tmp_path, table((label, WREN), ("wren", other), ("Heron 70B", LARGE)))
    assert set(verdicts(report, "lab/Heron-7B")) == {"contradicted"}


def test_unknown_name_with_the_numbers_of_another_row_does_not_pass(tmp_path):
    report = audit(tmp_path, table(("Finch", WREN), ("wren", WREN)))
    assert verdicts(report, "wren") == ["supported"] * 3


def test_mark_names_the_slice_of_a_table(tmp_path):
    text = "<!-- lossaudit: slice=plants -->\n| Model | WER |\n|-|-|\n| wren | 55.18 |\n"
    assert verdicts(audit(tmp_path, text), "wren") == ["contradicted"]


def test_total_of_counts_is_no_average(tmp_path):
    text = "| Task | wren |\n|-|-|\n| birds | 55.18 |\n| Total | 160 |\n"
    assert verdicts(audit(tmp_path, text), "wren") == ["supported"]


def vocabulary(figures, term=ACCURACY):
    """`figures` are by loss and task, then by model. The task None is all rows."""
    models = {model: [] for each in figures.values() for model in each}
    tasks = [task for task in dict.fromkeys(task for _, task in figures) if task]
    return Vocabulary(
        models,
        {loss: LossTerm([], loss, None, term.higher_is_better, term.bounds) for loss, _ in figures},
        {"task": tasks} if tasks else {},
        lambda quantity: {} if quantity.macro else figures.get((quantity.loss, dict(quantity.where).get("task")), {}),
    )


def read(folder, figures, *rows, before="", term=ACCURACY):
    lines = [rows[0], "|".join("-" * (rows[0].count("|") + 1)), *rows[1:]]
    text = before + "".join(f"| {line} |\n" for line in lines)
    return claims(folder, text, vocabulary=vocabulary(figures, term))


@pytest.mark.parametrize("header", ["Acc", "Mean acc"])
def test_table_of_one_unnamed_slice_is_not_compared_with_all_rows(tmp_path, header):
    figures = {
        ("acc", None): {"a": 0.938, "b": 0.971},
        ("acc", "books"): {"a": 0.938, "b": 0.851},
        ("acc", "tags"): {"b": 0.991},
    }
    found = read(tmp_path, figures, f"Model | {header}", "a | 93.8", "b | 85.1", before="## Sentiment\n\n")
    assert found == ["a acc = 93.8% @books", "b acc = 85.1% @books"]


def test_settings_tell_rows_of_one_name_apart(tmp_path):
    figures = {("acc", None): {"net_bs128": 0.842, "net_bs512": 0.819, "tree_bs128": 0.733}}
    found = read(
        tmp_path, figures, "Model | Batch | Acc", "Net | 128 | 0.842", "Net | 512 | 0.719", "Tree | 128 | 0.733"
    )
    assert found == ["net_bs128 acc = 0.842", "net_bs512 acc = 0.719", "tree_bs128 acc = 0.733"]


def test_name_that_a_closer_label_has_taken(tmp_path):
    figures = {("acc", None): {"lab/hear-large": 0.842, "distil/distil-large": 0.619}}
    found = read(tmp_path, figures, "Model | Acc", "large | 0.842", "distil-large | 0.619")
    assert found == ["lab/hear-large acc = 0.842", "distil/distil-large acc = 0.619"]


@pytest.mark.parametrize(("label", "name"), [("LightGBM", "LGBMRegressor"), ("Deep (Ode and Ali, 2019)", "deep")])
def test_one_wrong_number_under_a_like_name(tmp_path, label, name):
    figures = {("acc", None): {name: 0.8421, "b": 0.5}, ("f1", None): {name: 0.7312, "b": 0.4}}
    assert f"{name} f1 = 0.7132" in read(tmp_path, figures, "Model | Acc | F1", f"{label} | 0.8421 | 0.7132")


def test_caption_names_the_loss_loosely(tmp_path):
    figures = {("f1", None): {"a": 0.8421, "b": 0.5317}, ("acc", None): {"a": 0.9, "b": 0.6}}
    found = read(tmp_path, figures, "Model | Score", "a | 84.21", "b | 53.17", before="Table 1: Micro F1.\n\n")
    assert found == ["a f1 = 84.21%", "b f1 = 53.17%"]


def test_average_of_one_slice_votes(tmp_path):
    figures = {("acc", "chat"): {"a": 0.8421, "b": 0.5317}, ("acc", "code"): {"a": 0.3, "b": 0.2}}
    found = read(tmp_path, figures, "Model | Avg (chat) | Other", "a | 84.21 | 1.5", "b | 53.17 | 2.5")
    assert found == ["a acc = 84.21% @chat", "b acc = 53.17% @chat"]


def test_percentage_printed_as_a_fraction(tmp_path):
    figures, bleu = {("bleu", None): {"a": 31.24, "b": 27.5}}, LossTerm([], None, None, True, (0, 100))
    found = read(tmp_path, figures, "Model | BLEU", "a | 0.312", "b | 0.285", term=bleu)
    assert found == ["a bleu = 31.2", "b bleu = 28.5"]


def test_one_stray_bold_cell_does_not_make_bold_mean_best_of_its_block(tmp_path):
    means = {"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.6}
    figures = {("acc", task): means for task in TASKS}
    rows = ["a | **90** | **90** | **90**", "b | 80 | 80 | 80", " | | | ", "c | **70** | 70 | 70", "d | 60 | 60 | 60"]
    assert "best c acc of a,b,c,d @birds" in read(tmp_path, figures, "Model | " + " | ".join(TASKS), *rows)


def test_bold_in_half_of_a_cell(tmp_path):
    figures = {("acc", None): {"a": 0.9, "b": 0.8}, ("f1", None): {"a": 0.7, "b": 0.6}}
    found = read(tmp_path, figures, "Model | Acc / F1", "a | 90 / 70", "b | 80 / **60**")
    assert [claim for claim in found if claim.startswith("best")] == ["best b f1 of a,b"]


@pytest.mark.parametrize(("columns", "spread"), [(1, 40), (2, 10), (3, 2), (5, 2)])
def test_unrelated_rows_are_rarely_tied(tmp_path, columns, spread):
    """The strangers' numbers are drawn like those of the 40 models, which may lie close together."""
    draw = random.Random(columns)
    figures = {
        ("acc", f"task{chr(97 + column)}"): {f"m{model}": (50 + spread * draw.random()) / 100 for model in range(40)}
        for column in range(columns)
    }
    rows = [
        " | ".join(
            [f"Zz{chr(97 + row // 26)}{chr(97 + row % 26)}", *(f"{50 + spread * draw.random():.1f}" for _ in figures)]
        )
        for row in range(40)
    ]
    assert read(tmp_path, figures, " | ".join(["Model", *(task for _, task in figures)]), *rows) == []


def test_model_card_names_a_slice_with_its_owner_and_spells_out_a_float32(tmp_path):
    result = "  - dataset: {name: Herb, type: a/plants}\n    metrics:\n    - {type: wer, value: 0.6383000016212463}\n"
    report = audit(tmp_path, f"---\nmodel-index:\n- name: wren\n  results:\n{result}---\n")
    assert verdicts(report, "wren") == ["supported"]


def test_with_no_rows_an_unchecked_sentence_is_listed_though_none_is_checked(tmp_path):
    text = "| Model | Accuracy |\n|-|-|\n| Heron | **84.6** |\n| Wren | 70.0 |\n\nWren may reach 97% accuracy.\n"
    (tmp_path / "report.md").write_text(text)
    statements = lossaudit.check(tmp_path / "report.md").to_dict()["documents"][0]["statements"]
    assert 6 in [each["location"]["line"] for each in statements]


def test_rows_that_add_up_to_a_total_are_no_figures_of_their_models(tmp_path):
    text = "| Model | WER on birds |\n|-|-|\n| wren | 0.30 |\n| lab/Heron-7B | 0.25 |\n| Total | 0.55 |\n\n"
    report = audit(tmp_path, text + table(("Heron 70B", LARGE)))
    assert [claim.models for claim in report.claims] == [["lab/Heron-70B"]] * 3


def test_slice_column_that_was_found_gets_no_leaderboards(tmp_path):
    report = audit(tmp_path, table(("wren", WREN)))
    assert len(report.claims) == 3
    assert report.to_dict()["losses"]["wer"]["slices"] == {}


def grid_claims(folder, text, figures):
    vocabulary = Vocabulary({model: [] for model in figures}, {"accuracy": ACCURACY}, observed=lambda _: figures)
    return set(claims(folder, "## Accuracy\n\n" + text, vocabulary=vocabulary))


def test_row_and_column_name_a_model_together_and_bold_may_be_of_the_row(tmp_path):
    figures = {"heron_plain": 0.6123, "heron_search": 0.7456, "wren_plain": 0.5312, "wren_search": 0.6679}
    text = "| Backbone | Plain | Search |\n|-|-|-|\n| Heron | 61.23 | **74.56** |\n| Wren | 53.12 | **66.79** |\n"
    assert grid_claims(tmp_path, text, figures) == {
        *(f"{model} accuracy = {100 * figure:.2f}%" for model, figure in figures.items()),
        "best heron_search accuracy of heron_plain,heron_search",
        "best wren_search accuracy of wren_plain,wren_search",
    }


def test_link_to_a_models_page_names_it_even_where_its_number_is_wrong(tmp_path):
    figures = {"lab/H_s": 0.612, "lab/H_m": 0.745, "lab/H_l": 0.801}
    rows = zip(("Tiny", "Usual", "Huge"), figures, ("61.2", "74.5", "88.8"), strict=True)
    text = "".join(f"| [{label}](https://example.org/{model}) | {figure} |\n" for label, model, figure in rows)
    assert "lab/H_l accuracy = 88.8%" in grid_claims(tmp_path, "| Size | Accuracy |\n|-|-|\n" + text, figures)


def test_percentage_in_a_rows_name_is_no_unit(tmp_path):
    figures = {"wren": 0.612, "wren 10% data": 0.545}
    text = "| Model | Accuracy |\n|-|-|\n| wren | 0.612 |\n| wren 10% data | 0.545 |\n"
    assert "wren 10% data accuracy = 0.545" in grid_claims(tmp_path, text, figures)


def test_added_feature_is_not_carried_to_another_models_table(tmp_path):
    figures = {"wren": 0.6123, "wren_lemmas": 0.6456, "heron": 0.7789}
    header = "| Model | Accuracy |\n|-|-|\n"
    text = f"{header}| wren | 61.23 |\n| + Lemmas | 64.56 |\n\n{header}| heron | 77.89 |\n| + Lemmas | 79.01 |\n"
    assert [it for it in grid_claims(tmp_path, text, figures) if "lemmas" in it] == ["wren_lemmas accuracy = 64.56%"]


@pytest.mark.parametrize(
    ("cell", "claimed"),
    [("~61.2%", "61.2%"), ("~61.6%", None), ("≈ 60", None), ("~64.2%", "64.2%"), ("61.2 eval acc", "61.2%")],
)
def test_approximate_number_fails_only_where_it_is_far_off(tmp_path, cell, claimed):
    text = f"| Model | Accuracy |\n|-|-|\n| heron | 77.8 |\n| wren | {cell} |\n"
    found = grid_claims(tmp_path, text, {"wren": 0.612, "heron": 0.778}) - {"heron accuracy = 77.8%"}
    assert found == ({f"wren accuracy = {claimed}"} if claimed else set())


def test_slices_of_two_columns_hold_together(tmp_path):
    means = {("birds", "deep"): 0.8123, ("birds", "wide"): 0.6471, ("cars", "deep"): 0.7219, ("cars", "wide"): 0.5518}
    rows = [
        {"model": model, "id": f"{task}{trunk}{side}", "task": task, "trunk": trunk, "wer": mean + step + side / 100}
        for (task, trunk), mean in means.items()
        for model, step in (("wren", 0), ("heron", 0.05 if trunk == "deep" else -0.1))
        for side in (-1, 1)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    text = "## Birds\n\n| Model | WER (deep / wide) [ratio] |\n|-|-|\n| wren | 0.8123 / 0.6471 |\n\n## Notes\n\n"
    (tmp_path / "report.md").write_text(text + "On cars, wren has a WER of 0.7219 on deep.")
    report = lossaudit.check(tmp_path / "rows.csv", documents=[tmp_path / "report.md"])
    assert [(claim.verdict, round(claim.estimate, 4)) for claim in report.claims] == [
        ("supported", figure) for figure in (0.8123, 0.6471, 0.7219)
    ]


@pytest.mark.parametrize("heading", ["`on -> deep`", "The deeper trunk"])
def test_table_of_tasks_is_tied_to_the_slice_of_another_column_that_it_prints(tmp_path, heading):
    rows = [
        {"model": model, "id": f"{task}{trunk}{side}", "task": task, "trunk": trunk, "wer": mean + step + side / 100}
        for model, means in MEANS.items()
        for task, mean in zip(("birds", "cars", "plants"), means, strict=True)
        for trunk, step in (("deep", 0), ("wide", 0.07))
        for side in (-1, 1)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "report.md").write_text(f"# Report\n\n## {heading}\n\n" + table(("Heron 7B", SMALL), ("wren", WREN)))
    report = lossaudit.check(tmp_path / "rows.csv", documents=[tmp_path / "report.md"])
    assert [claim.verdict for claim in report.claims] == ["supported"] * 6


def test_mean_of_a_loss_confirms_a_like_name(tmp_path):
    text = "| Model | Mean accuracy |\n|-|-|\n| heron | 77.8 |\n| wren 2B | 61.2 |\n"
    assert "lab/tiny-wren-2B accuracy = 61.2%" in grid_claims(
        tmp_path, text, {"lab/tiny-wren-2B": 0.612, "heron": 0.778}
    )


@pytest.mark.parametrize(("figure", "is_claimed"), [(0.777, False), (0.775, True)])
def test_bold_beside_a_bold_leader_is_a_tie_only_in_the_last_digit(tmp_path, figure, is_claimed):
    text = f"| Model | Accuracy |\n|-|-|\n| heron | **0.778** |\n| wren | **{figure}** |\n| tit | 0.5 |\n"
    found = grid_claims(tmp_path, text, {"heron": 0.778, "wren": figure, "tit": 0.5})
    assert any(claim.startswith("best wren") for claim in found) == is_claimed


def test_numbers_choose_the_slice_of_a_loss_with_a_like_name(tmp_path):
    text = "| Model | Greedy WER |\n|-|-|\n| lab/Heron-7B | 0.6471 |\n| lab/Heron-70B | 0.7752 |\n| wren | 0.4127 |\n"
    assert [claim.verdict for claim in audit(tmp_path, text).claims] == ["supported"] * 3


@pytest.mark.parametrize(
    ("heron", "wren", "rival"),
    [("61.23 | **74.56**", "**83.12** | 86.79", "wren_search"), ("61.23 | **74.56**", "83.12 | 86.79", "wren_plain")],
)
def test_one_rule_holds_for_all_bold_cells_of_a_grid(tmp_path, heron, wren, rival):
    figures = {"heron_plain": 0.6123, "heron_search": 0.7456, "wren_plain": 0.8312, "wren_search": 0.8679}
    text = f"| Backbone | Plain | Search |\n|-|-|-|\n| Heron | {heron} |\n| Wren | {wren} |\n"
    [claim] = [it for it in grid_claims(tmp_path, text, figures) if it.startswith("best heron_search")]
    assert rival in claim


@pytest.mark.parametrize("label", ["Tiny | [Huge]({})", "Tiny, from [Huge]({}) | none", "[Huge]({}), 4-bit | none"])
def test_link_that_is_not_the_whole_name_names_nothing(tmp_path, label):
    text = "| Model | Teacher | Accuracy |\n|-|-|-|\n| lab/H_s | none | 61.2 |\n| lab/H_m | none | 74.5 |\n"
    text += f"| {label.format('https://example.org/lab/H_l')} | 55.5 |\n"
    found = grid_claims(tmp_path, text, {"lab/H_s": 0.612, "lab/H_m": 0.745, "lab/H_l": 0.801})
    assert not any("H_l" in claim for claim in found)


@pytest.mark.parametrize(("figure", "is_claimed"), [(0.8, False), (1.0, True), (0.3, True)])
def test_bare_one_does_not_stand_for_any_share(tmp_path, figure, is_claimed):
    text = "| Model | Accuracy |\n|-|-|\n| heron | 0.778 |\n| wren | 1 |\n"
    assert ("wren accuracy = 1" in grid_claims(tmp_path, text, {"wren": figure, "heron": 0.778})) == is_claimed


def test_ids_that_start_again_in_each_task_are_no_duplicates(tmp_path):
    rows = [
        {"model": "wren", "id": side, "task": task, "wer": mean + side / 100}
        for task, mean in zip(("birds", "cars", "plants"), MEANS["wren"], strict=True)
        for side in (-1, 1)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "report.md").write_text(table(("wren", WREN)))
    report = lossaudit.check(tmp_path / "rows.csv", documents=[tmp_path / "report.md"])
    assert ([claim.verdict for claim in report.claims], report.passed) == (["supported"] * 3, True)


def test_numbers_say_which_of_two_rows_with_one_name_is_the_model(tmp_path):
    text = "| Model | Setup | Accuracy |\n|-|-|-|\n| wren | short | 55.13 |\n| wren | long | 61.23 |\n"
    found = grid_claims(tmp_path, text + "| heron | long | 77.89 |\n", {"wren": 0.6123, "heron": 0.7789})
    assert found == {"wren accuracy = 61.23%", "heron accuracy = 77.89%"}
