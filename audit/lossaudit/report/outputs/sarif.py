"""audit.sarif: the findings in SARIF 2.1.0, for code scanning and editors.

A finding with no place of its own points at line 1 of the declaration, or else of the first input.
"""

import hashlib
import json
import os
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lossaudit.report.model import Finding, Report
from lossaudit.report.outputs.github import repository_path
from lossaudit.report.outputs.shared.outcome import GateResult
from lossaudit.rule.registry import load_rules

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub reads only the first.
_FINGERPRINT_KEYS = ("primaryLocationLineHash", "lossaudit/v1")
_RESULTS = 25_000  # GitHub refuses a run with more


def render(report: Report) -> str:
    outcome = GateResult(report)
    rules = [
        {
            "id": rule.id,
            "name": rule.id.title().replace("-", ""),
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": " ".join(" ".join(rule.explanation.split("\n\n")[:2]).split())},
            "help": {"text": rule.explanation},
            "defaultConfiguration": {"level": rule.severity},
            "properties": {"tags": [rule.family]},
        }
        for rule in load_rules()
    ]
    places = {rule["id"]: place for place, rule in enumerate(rules)}
    seen: Counter[str] = Counter()
    results = []
    # GitHub opens an alert for a result even where it has `suppressions`, so an ignored finding is no result.
    counted = [finding for finding in outcome.findings if finding.ignored is None]
    for finding in counted[:_RESULTS]:
        seen[identity := _identity(outcome, finding)] += 1
        fingerprints = dict.fromkeys(_FINGERPRINT_KEYS, f"{identity}:{seen[identity]}")
        result = _result(outcome, finding) | {"partialFingerprints": fingerprints}
        results.append(result | ({"ruleIndex": places[finding.rule]} if finding.rule in places else {}))
    driver = {"name": "lossaudit", "version": version("lossaudit"), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "results": results,
        "properties": {
            "passed": report.passed,
            "findingsLeftOut": len(counted) - len(results),
            "findingsIgnored": len(outcome.findings) - len(counted),
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _identity(outcome: GateResult, finding: Finding) -> str:
    """What stays the same when lines move and numbers change, so that an alert is not raised afresh."""
    claim = outcome.claim_of(finding)
    about = claim and [claim.type, claim.loss, claim.models, claim.statement or claim.id]
    parts = [
        finding.rule,
        about,
        finding.loss,
        sorted(finding.models or []),
        finding.location and finding.location.file,
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _result(outcome: GateResult, finding: Finding) -> dict[str, Any]:
    source = outcome.report.provenance
    fallback = source.declaration or next((file.name for file in source.inputs), "lossaudit.toml")
    file, line = (finding.location.file, finding.location.line) if finding.location else (fallback, None)
    place = {"artifactLocation": {"uri": _relative_uri(file)}, "region": {"startLine": line or 1}}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _literal("\n".join(outcome.message_lines(finding)))},
        "locations": [{"physicalLocation": place}],
    }


def _literal(text: str) -> str:
    """In a SARIF message, braces are placeholders and `[text](target)` is a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")


def _relative_uri(file: str) -> str:
    path = Path(repository_path(file))
    if path.is_absolute():
        path = Path(os.path.relpath(path) if path.drive == Path.cwd().drive else path.name)
    return quote(path.as_posix(), errors="backslashreplace")
