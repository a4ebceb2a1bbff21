import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lossaudit

# Right answers among 600 questions on law and 400 on physics, and the mean log loss.
MODELS = {"forest": (540, 320, 0.5), "linear": (420, 340, 0.3), "knn-5": (360, 200, 0.7)}
ROWS = pd.concat(
    pd.DataFrame(
        {
            "model": model,
            "id": range(1000),
            "subject": ["law"] * 600 + ["physics"] * 400,
            "accuracy": np.r_[np.arange(600) < law, np.arange(400) < physics],
            "log_loss": log_loss + np.tile([-0.2, 0.2], 500),
        }
    )
    for model, (law, physics, log_loss) in MODELS.items()
)
DECLARATION = {"data": {"slices": ["subject"]}, "losses": {"accuracy": {}, "log_loss": {}}}
REPORTS = re.findall(
    r"(?ms)^=== (\S+): (.*?)\n(.*?)(?=^=== |\Z)",
    (Path(__file__).parent / "corpus" / "reports.txt").read_text(encoding="utf-8"),
)


def audit(folder, name, text):
    """A line "--- NAME" starts another file."""
    parts = [name, *re.split(r"(?m)^--- (\S+)\n", text)]
    for file, content in zip(parts[::2], parts[1::2], strict=True):
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text(content, encoding="utf-8")
    return lossaudit.check(ROWS, DECLARATION, documents=[folder / name]).to_dict()


def faults(report):
    found = (it for it in report["findings"] if it["severity"] != "note" and "reversal" not in it["rule"])
    return sorted((it["location"]["line"], it["rule"]) for it in found)


def summary(report):
    supported = [claim["type"] for claim in report["claims"] if claim["verdict"] == "supported"]
    counts = f"{supported.count('value')} values" + f", {supported.count('best')} bold" * ("best" in supported)
    return "; ".join([counts, *(f"{rule} {line}" for line, rule in faults(report))])


@pytest.mark.parametrize(("name", "expected", "text"), REPORTS, ids=[report[0] for report in REPORTS])
def test_report(tmp_path, name, expected, text):
    assert summary(audit(tmp_path, name, text)) == expected


def test_example_report_shows_its_mistakes():
    report = lossaudit.check(Path(__file__).parents[2] / "fixtures" / "document").to_dict()
    assert faults(report) == [
        (9, "bold-not-best"),
        (10, "value-mismatch"),
        (14, "value-mismatch"),
        (16, "surrogate-ranking"),
        (16, "within-noise"),
    ]
    assert [it["location"]["line"] for it in report["findings"] if it["rule"] == "unchecked-statement"] == [12, 26]


@pytest.mark.parametrize(
    ("before", "rivals"),
    [
        ("", {"forest", "knn-5"}),
        ("We compare linear with forest. ", {"forest"}),
        ("| Model | Accuracy |\n|---|---|\n| forest | 86.0 |\n| linear | 76.0 |\n\n", {"forest"}),
    ],
)
@pytest.mark.parametrize(
    "argument",
    [
        "linear has lower log loss, so it is more accurate.",
        "linear is more accurate because it has a lower log loss.",
        "linear has a lower log loss (0.30), so it has higher accuracy.",
        "linear has lower log loss. Therefore, it is more accurate.",
    ],
)
def test_argument_from_a_surrogate_that_names_no_rival(tmp_path, before, argument, rivals):
    report = audit(tmp_path, "report.md", before + argument)
    (finding,) = (it for it in report["findings"] if it["rule"] == "surrogate-ranking")
    assert (finding["severity"], finding["location"]["line"]) == ("error", before.count("\n") + 1)
    assert set(finding["models"]) - {"linear"} <= rivals


def test_missing_input_is_noted_unless_it_is_in_the_preamble(tmp_path):
    text = "\\input{glyphtounicode}\n\\begin{document}\nforest has 86.0\\% accuracy.\n\n\\input{later}\n\\end{document}"
    noted = [it for it in audit(tmp_path, "paper.tex", text)["findings"] if it["rule"] == "unchecked-statement"]
    assert [(it["location"]["line"], "names no file" in it["message"]) for it in noted] == [(5, True)]
