import pytest
from click.testing import CliRunner

import lossaudit
from lossaudit.cli.commands import main
from lossaudit.errors import AuditError
from lossaudit.report.outputs import FORMATS, render

SCORES = """Model | Law | Art | Mean
---|---|---|---
forest | **90.4** | 61.0 | **75.7**
linear | 82.0 | **63.2** | 72.6
knn | 70.1 | 50.0 | 60.1

"""
CLOSE = "Model | Law accuracy | Law F1\n-|-|-\nforest | 71.0 | 61.0\nlinear | 70.0 | 60.0\n\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(text, **keys):
        (tmp_path / "report.md").write_text(text)
        return lossaudit.check("report.md", **keys)

    return check


def errors(audit):
    return [(each.rule, each.location.line) for each in audit.findings if each.severity == "error"]


def transposed(table):
    header, _, *rows = [line.split(" | ") for line in table.strip().split("\n")]
    first, *rest = [" | ".join(column) for column in zip(["Task", *header[1:]], *rows, strict=True)]
    return "\n".join([first, "|".join("-" * (len(rows) + 1)).replace("-", "--"), *rest]) + "\n\n"


@pytest.mark.parametrize("text", [SCORES, transposed(SCORES)])
def test_table_that_agrees_with_itself(check, text):
    audit = check(text)
    assert sorted(claim.type for claim in audit.claims if claim.verdict == "supported") == ["best"] * 3 + ["value"] * 3
    assert audit.passed
    assert (audit.report.documents[0].checked, audit.report.documents[0].unchecked) == (5, 4)


@pytest.mark.parametrize(("mean", "is_wrong"), [("60.0", False), ("60.1", False), ("60.3", True)])
def test_average_may_be_any_that_the_rounded_parts_allow(check, mean, is_wrong):
    assert errors(check(SCORES.replace("60.1", mean))) == [("value-mismatch", 5)] * is_wrong


def test_weighted_average_is_left_unchecked(check):
    audit = check(SCORES.replace("75.7", "80.0").replace("72.6", "76.0"))
    assert audit.passed
    assert any("weighted" in finding.message for finding in audit.findings)


@pytest.mark.parametrize("arrange", [str, transposed])
def test_bold_on_a_beaten_cell(check, arrange):
    audit = check(arrange(SCORES.replace("**90.4**", "90.4").replace("70.1 |", "**70.1** |")))
    [finding] = [each for each in audit.findings if each.severity == "error"]
    assert (finding.rule, finding.models) == ("bold-not-best", ["knn", "forest"])


@pytest.mark.parametrize(
    "rows",
    [
        "forest | 90.0 | 80.0\n**ours** | **85.0** | **70.0**\nknn | **91.0** | 60.0",
        "big | **90.0** | **80.0**\nold | 88.0 | 79.0\n*Small* | |\nlite | **70.0** | 50.0\ntiny | 60.0 | **55.0**",
        "human | 99.0 | 99.0\nforest | **90.0** | 70.0\nknn | 80.0 | **75.0**",
        "forest | **90.0** | **70.0**\nknn | **89.9** | 60.0",
    ],
    ids=["own model", "blocks", "reference", "near tie"],
)
def test_other_usual_meanings_of_bold_pass(check, rows):
    assert errors(check(f"Model | Accuracy | F1\n-|-|-\n{rows}\n")) == []


def test_direction_comes_from_the_metric(check):
    text = "Model | WER | BLEU\n-|-|-\nforest | **9.1** | 30.5\nlinear | 8.2 | **31.0**\nknn | 8.5 | 20.0"
    assert errors(check(text)) == [("bold-not-best", 3)]


def test_figure_printed_twice(check):
    again = "Model | Law | Art\n-|-|-\nforest | 90.4 | 61.0\nlinear | {} | 63.2\n"
    assert errors(check(SCORES + again.format("82"))) == []
    assert errors(check(SCORES + again.format("82.9"))) == [("value-mismatch", 10)]
    assert errors(check(SCORES + "Model | Law | Art\n-|-|-\nforest | 80.4 | 51.0\nlinear | 72.0 | 53.2\n")) == []


def test_number_outside_its_range(check):
    assert errors(check(CLOSE.replace("70.0", "700.0"))) == [("risk-out-of-bounds", 4)]


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("forest reaches 90.4% on Law.", "supported"),
        ("forest reaches 90% on Law.", "supported"),
        ("forest reaches 91.4% on Law.", "contradicted"),
        ("forest beats linear on Law.", "unsupported"),
        ("forest beats linear on Art.", "contradicted"),
    ],
)
def test_prose_is_never_supported_beyond_the_print(check, sentence, verdict):
    audit = check(SCORES + sentence)
    assert [claim.verdict for claim in audit.claims if claim.location.line == 7] == [verdict]
    assert audit.passed == (verdict != "contradicted")


@pytest.mark.parametrize(
    ("metric", "observations", "is_noise"),
    [("accuracy", 400, True), ("accuracy", {"law": 400}, True), ("accuracy", 500, False), ("F1", 400, False)],
)
def test_lead_that_no_pairing_makes_significant(check, metric, observations, is_noise):
    """The lead is at most 1.1 points: 4 of 400 items, which chance gives once in 16 times, or 5 of 500."""
    audit = check(CLOSE + f"forest beats linear on {metric} on Law.", observations=observations)
    assert errors(audit) == [("within-noise", 6)] * is_noise


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("Only words.", {}, "no table of results"),
        (CLOSE, {}, "nothing in it can be checked with no rows"),
        (SCORES, {"observations": {"Lwa": 5}}, "no table has a row or column named 'Lwa'"),
        (SCORES, {"observations": 0}, "above 0"),
        (SCORES, {"claims": "forest beats knn"}, "needs rows"),
    ],
)
def test_refusals(check, text, keys, message):
    with pytest.raises(AuditError, match=message):
        check(text, **keys)


def test_every_format_and_the_command(check):
    report = check(SCORES.replace("60.1", "66.1")).report
    assert all("66.1" in render(report, format) for format in FORMATS)
    assert "+knn | 70.1 | 50.0 | 60." in render(report, "patch")
    done = CliRunner().invoke(main, ["check", "report.md", "--observations", "Law=1,000", "--observations", "50"])
    assert done.exit_code == 1
    assert "at most 1 of 50 items" in done.output


def test_bold_cannot_vouch_for_its_own_direction(check):
    with pytest.raises(AuditError, match="nothing in it can be checked"):
        check("Model | Quirk\n-|-\nforest | **1.5**\nlinear | 2.5\n")


def test_metric_of_one_column_says_nothing_of_another(check):
    text = "BLEU of each model:\n\nModel | BLEU | Distance\n-|-|-\nforest | **40.1** | 105.4\nlinear | 30.2 | 72.9\n"
    assert check(text).passed


@pytest.mark.parametrize(("winner", "is_wrong"), [("knn", True), ("linear", False)])
def test_ranking_with_no_task_fails_only_if_it_fails_on_all(check, winner, is_wrong):
    table = "Model | Law acc | Art acc\n-|-|-\nforest | **90.4** | 61.0\nlinear | 82.0 | 63.2\nknn | 70.1 | 50.0\n"
    audit = check(f"{table}\n{winner} is more accurate than forest.")
    assert errors(audit) == [("contradicted-claim", 7)] * is_wrong


def test_higher_needs_no_direction_and_better_does(check):
    table = "Model | Quirk\n-|-\nforest | 1.5\nlinear | 2.5\n\n"
    audit = check(table + "forest has a higher Quirk than linear.\n\nforest beats linear on Quirk.")
    assert errors(audit) == [("contradicted-claim", 6)]


@pytest.mark.parametrize(("value", "is_wrong"), [("0.7104", False), ("71.04", False), ("0.7204", True)])
def test_table_against_the_model_index(check, value, is_wrong):
    results = f"[{{dataset: {{name: Law}}, metrics: [{{type: accuracy, value: {value}}}]}}]"
    audit = check(f"---\nmodel-index:\n- name: lab/forest\n  results: {results}\n---\n{CLOSE}")
    assert errors(audit) == [("value-mismatch", 8)] * is_wrong


def test_declaration_of_losses_still_needs_rows(check):
    with pytest.raises(AuditError, match="paths"):
        check(SCORES, declaration={"losses": {"accuracy": {}}})


def test_figure_agrees_with_itself_whatever_stands_around_it(check):
    table = "Model | Law\n-|-\nforest | {}\nlinear | {}\n{} | {}\n\n"
    audit = check(
        table.format(10.5, 0.4, "knn", 0.2)
        + table.format(10.5, 0.4, "svm", 20.1)
        + table.format(0.105, 0.004, "tree", 0.1)
    )
    assert [claim.verdict for claim in audit.claims] == ["supported"] * 4


@pytest.mark.parametrize("turn", [str, transposed])
@pytest.mark.parametrize(
    "rival",
    ["large | 95.0 | 70.0", "large | >95 | ~70", "large | 95.0 (5-shot) | 70.0/60.0", "Mean pool | 95.0 | 70.0"],
)
def test_bold_that_a_rival_leads_is_never_the_best(check, rival, turn):
    rows = ["Model | Law acc | Art acc", "-|-|-", "forest | **90.4** | **61.0**", "linear | 82.0 | 53.2"]
    text = turn("\n".join([*rows, "knn | 70.1 | 50.0", rival]) + "\n\n")
    audit = check(text + "forest beats linear on Law.\n")
    bold = [claim.text for claim in audit.claims if claim.type == "best"]
    assert bold == []


def test_bold_that_only_a_reference_leads_names_it(check):
    rows = "large | 95.0 | 70.0 | 9.0\nforest | **90.4** | **61.0** | 8.0\nlinear | 82.0 | 53.2 | **9.5**\n"
    audit = check("Model | Law acc | Art acc | Math acc\n-|-|-|-\n" + rows)
    assert ["in its table apart from large" in claim.text for claim in audit.claims] == [True, True, False]


def test_the_page_explains_a_claim_that_has_no_finding(check):
    audit = check(SCORES + "forest achieves the best score on all tasks.\n")
    assert {claim.verdict for claim in audit.claims if claim.statement.endswith("tasks.")} == {
        "contradicted",
        "unsupported",
    }
    assert render(audit.report, "html").count('<p class="remark ') == 2


def test_a_verdict_gives_the_figures_as_printed(check):
    sizes = [claim.size for claim in check(SCORES).claims]
    assert "its table gives 90.4 against 82 for linear" in sizes
    assert "the average of Law and Art gives 60.05" in sizes
