import pytest

from documents.reading import claims, statements

ANCHOR = "forest has the best accuracy.\n\n"
TABLE = "| Model | Accuracy |\n|---|---|\n| linear | 0.8 |\n\n"
CELL = "linear accuracy = 0.8"


@pytest.mark.parametrize(
    "title",
    [
        "## Results on SVHN",
        "## Experiments on Cora",
        "## ImageNet",
        "## CIFAR-10 results",
        "## Transfer to STL-10",
        "## Validation set",
        "## Long inputs",
        "## Ablation study",
        "Table 2: Accuracy on the Reuters corpus.",
        "**SQuAD**",
    ],
)
def test_table_under_another_name_is_noted(tmp_path, title):
    _, noted = statements(tmp_path, f"{ANCHOR}{title}\n\n{TABLE}")
    assert not noted.claims
    assert "may be other data" in noted.reason


@pytest.mark.parametrize(
    "title",
    [
        "## Results on the Test Set",
        "## Evaluation on Held-Out Data",
        "## MAIN RESULTS",
        "## TL;DR",
        "## RQ1",
        "## Development",
        "## Large language models",
        "## Results on A100 GPUs",
        "## Comparison to SOTA",
        "## Comparison with Baselines",
        "## How good is it?",
        "## Experiment 2",
        "## Top-line numbers",
        "Table 2: Accuracy on 1,000 held-out tickets.",
        "We trained on NVIDIA cards. The results follow.",
    ],
)
def test_ordinary_title_names_no_other_data(tmp_path, title):
    assert CELL in claims(tmp_path, f"{ANCHOR}{title}\n\n{TABLE}")


@pytest.mark.parametrize(
    "before",
    [
        "",
        f"# Classifiers for SVHN\n\n{ANCHOR}",
        f"We study SVHN.\n\n{ANCHOR}",
        "linear reaches 80% accuracy.\n\n",
    ],
)
def test_name_that_the_document_shows_to_be_its_data(tmp_path, before):
    assert CELL in claims(tmp_path, f"{before}## Results on SVHN\n\n{TABLE}## Conclusion\n\n{ANCHOR}")


def test_neither_of_two_names_is_taken_for_the_data(tmp_path):
    text = f"## SVHN\n\n{TABLE}## CIFAR-10\n\nlinear has a log loss of 0.3.\n\n## Conclusion\n\n{ANCHOR}"
    assert claims(tmp_path, text) == ["best forest accuracy"]


def test_slices_tie_a_table_to_the_data(tmp_path):
    text = f"{ANCHOR}## MMLU\n\n| Model | Law accuracy |\n|---|---|\n| linear | 0.8 |\n"
    assert f"{CELL} @law" in claims(tmp_path, text)


def test_model_with_its_own_row_is_not_suggested_for_another(tmp_path):
    _, noted = statements(tmp_path, TABLE.rstrip() + "\n| linear-v2 | 0.9 |\n")
    assert "linear" not in noted.fix
