import json
import os
import re
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from lossaudit.errors import AuditError
from lossaudit.rule import Fault, Reducer, Rule
from lossaudit.testing import check_rule
from support import paired

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "fixtures/plugin"
ROWS, DECLARATION = paired(5, 9, 3, 40), {"losses": {"zero_one": {}}}


def run(site, *arguments):
    paths = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    environment = {key: value for key, value in os.environ.items() if key != "LOSSAUDIT_DEBUG"} | {"PYTHONPATH": paths}
    command = [sys.executable, "-m", "lossaudit", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return __import__("lossaudit_truncation").TruncatedOutputs


def test_installed_example_takes_a_verdict_away(tmp_path):
    site, check = tmp_path / "site", ("check", EXAMPLE, "--format", "json", "--out", tmp_path)
    assert run(site, *check).returncode == 0
    install = ["install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    assert run(site, *check).returncode == 1
    report = json.loads((tmp_path / "audit.json").read_text(encoding="utf-8"))
    assert report["claims"][0]["verdict"] == "unsupported"
    found = [(finding["rule"], finding["claim"]) for finding in report["findings"] if finding["rule"] != "no-answer"]
    assert found == [("truncated-outputs", None), ("truncated-outputs", "brief-wins")]
    assert "token limit" in run(site, "explain", "truncated-outputs").stdout


def test_the_page_shows_the_example_as_it_is():
    """The metric after it is run by tests/metrics/test_entry_point.py."""
    on_rules = (ROOT / "docs/plugins.md").read_text(encoding="utf-8").partition("\n## A metric\n")[0]
    blocks = re.findall(r"```(\w+)\n(.*?)```", on_rules, re.DOTALL)
    source = (EXAMPLE / "lossaudit_truncation.py").read_text(encoding="utf-8")
    assert [code for language, code in blocks if language == "python"] == [source]
    assert dict(blocks)["toml"] in (EXAMPLE / "pyproject.toml").read_text(encoding="utf-8")


def test_the_page_s_file_format_is_a_loader():
    section = (ROOT / "docs/plugins.md").read_text(encoding="utf-8").partition("\n## A file format\n")[2]
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    assert isinstance(names["LOADER"], names["Loader"])


def test_the_example_passes_its_own_test(example):
    runpy.run_path(EXAMPLE / "test_truncation.py")["test_a_truncated_model_cannot_be_compared"]()


def test_a_rule_is_skipped_where_its_column_is_absent(example):
    result = check_rule(example, ROWS, DECLARATION)
    assert (result.skipped, result.report.passed) == ("the tables have no column 'finish_reason'", True)


BROKEN = '''
from lossaudit.rule import Reducer, Rule

class Crashing(Rule):
    """Crashes."""
    id = "crashing"
    def faults(self, facts):
        return 1 / 0

class Exiting(Crashing):
    """Exits as if all were well."""
    def faults(self, facts):
        raise SystemExit(0)

class Failing(Reducer):
    def update(self, block):
        raise KeyError("nothing")
    def merge(self, left, right):
        return left

class Reducing(Rule):
    """Has a reducer that crashes."""
    id = "reducing"
    def reducers(self, plan):
        return [Failing()]

class Twin(Rule):
    """Takes a built-in id."""
    id = "identical-models"
'''


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("broken:Crashing", "the rule 'crashing' crashed: ZeroDivisionError"),
        ("broken:Exiting", "the rule 'crashing' crashed: SystemExit"),
        ("broken:Reducing", "the reducer broken.Failing crashed: KeyError"),
        ("broken:Twin", "two rules have the id 'identical-models'"),
        ("nowhere:Rule", "the rules of nowhere:Rule cannot be loaded"),
    ],
)
def test_a_broken_plugin_is_status_2(tmp_path, target, cause):
    (tmp_path / "broken.py").write_text(BROKEN)
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[lossaudit.rules]\nbroken = {target}\n")
    result = run(tmp_path, "check", EXAMPLE, "--out", tmp_path / "reports")
    assert result.returncode == 2
    assert cause in " ".join(result.stderr.split())
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "reports").exists()


@dataclass(frozen=True)
class Total(Reducer):
    def update(self, block):
        return block.copies.sum(axis=1) / 3

    def merge(self, left, right):
        return left + right


class KeepsLastBlock(Total):
    def merge(self, left, right):
        return right


class HoldsAFunction(Total):
    def update(self, block):
        return lambda: 0


def reading(reducer, name="reading"):
    class Reading(Rule):
        """Reads a reducer in a further pass."""

        id = name

        def faults(self, facts):
            yield Fault(self.finding("read", fix="none", evidence={"size": np.size(facts.summary(reducer))}))

    return Reading


def test_check_rule_gives_only_the_rules_findings():
    result = check_rule(reading(Total()), ROWS.drop(0), DECLARATION)
    assert [finding.evidence for finding in result.findings] == [{"size": 2}]
    assert len(result.report.findings) == 2


@pytest.mark.parametrize(("reducer", "cause"), [(KeepsLastBlock(), "into blocks"), (HoldsAFunction(), "pickled")])
def test_check_rule_finds_a_faulty_reducer(reducer, cause):
    with pytest.raises(AssertionError, match=f"{type(reducer).__name__}.*{cause}"):
        check_rule(reading(reducer), ROWS, DECLARATION)


def test_check_rule_refuses_a_taken_id():
    with pytest.raises(AuditError, match="two rules have the id"):
        check_rule(reading(Total(), "infinite-risk"), ROWS, DECLARATION)
