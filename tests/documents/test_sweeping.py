"""A sentence about all models or all tasks also speaks of those that only its table has."""

import pandas as pd
import pytest

import lossaudit

RIGHT = {"forest": (90, 80), "linear": (70, 60), "knn": (60, 50)}
MODELS = "| Model | Accuracy |\n|-|-|\n| forest | 85.0 |\n| linear | 65.0 |\n| knn | 55.0 |\n| GPT-4 | {} |\n\n"
TASKS = "| Model | law | art | code |\n|-|-|-|-|\n| forest | 90.0 | 80.0 | {} |\n| linear | 70.0 | 60.0 | 75.0 |\n\n"


def read(folder, text):
    """The type and verdict of each claim of the sentence, and whether it is listed as unchecked."""
    rows = [
        {"model": model, "id": f"{task}{item}", "task": task, "accuracy": item < 2 * right}
        for model, by_task in RIGHT.items()
        for task, right in zip(("law", "art"), by_task, strict=True)
        for item in range(200)
    ]
    pd.DataFrame(rows).to_csv(folder / "rows.csv", index=False)
    (folder / "report.md").write_text(text)
    report = lossaudit.check([folder / "rows.csv", folder / "report.md"]).report
    sentences = [each for each in report.documents[0].statements if each.kind == "sentence"]
    ids = {claim for each in sentences for claim in each.claims}
    claims = {(claim.type, claim.verdict) for claim in report.claims if claim.id in ids}
    is_listed = any("also speaks of" in (each.reason or "") for each in sentences)
    best = [claim.text for claim in report.claims if claim.id in ids and claim.type == "best"]
    assert all(("apart from GPT-4" in text) == is_listed for text in best)
    notes = [each.message for each in report.findings if "also speaks of" in each.message]
    assert ["not checked in full" in note for note in notes] == [True] * is_listed
    return claims, is_listed


@pytest.mark.parametrize(
    ("other", "sentence", "claims", "is_listed"),
    [
        (93.1, "forest is the best model.", {("best", "supported")}, True),
        (93.1, "forest beats all baselines.", {("best", "supported")}, True),
        (80.1, "forest is the best model.", {("best", "supported")}, False),
        (93.1, "linear is the best model.", {("best", "contradicted")}, True),
        (93.1, "forest beats linear.", {("better", "supported")}, False),
        (93.1, "forest outperforms linear and GPT-4.", {("better", "supported")}, True),
        (80.1, "forest outperforms linear and GPT-4.", {("better", "supported")}, False),
        (30.1, "knn is the worst model.", {("better", "supported")}, True),
        (93.1, "knn is the worst model.", {("better", "supported")}, False),
        (30.1, "All models score above 40% accuracy.", {("at-least", "supported")}, True),
        (84.1, "forest beats the best baseline by 20 points.", {("value", "supported"), ("best", "supported")}, True),
    ],
)
def test_a_model_that_the_data_lacks(tmp_path, other, sentence, claims, is_listed):
    assert read(tmp_path, MODELS.format(other) + sentence) == (claims, is_listed)


@pytest.mark.parametrize(
    ("code", "sentence", "is_listed"),
    [
        (40.1, "forest beats linear on all tasks.", True),
        (95.1, "forest beats linear on all tasks.", False),
        (40.1, "forest beats linear on law.", False),
    ],
)
def test_a_task_that_the_data_lacks(tmp_path, code, sentence, is_listed):
    assert read(tmp_path, TASKS.format(code) + sentence) == ({("better", "supported")}, is_listed)
