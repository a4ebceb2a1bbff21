"""Prints each miss and false alarm, then the totals. Exits with 1 on a miss, or an error on a clean table."""

import sys
from collections import Counter

import click
from benchmarks.detection.trials import FAULTS, SETTINGS, clean_findings, is_found, setting


@click.command()
@click.option("--clean", default=1000, help="How many clean tables.")
@click.option("--planted", default=len(SETTINGS), help="How many tables for each way to plant a fault.")
@click.option("--only", default="", help="Plant the faults of the rules whose names hold this text.")
def main(clean: int, planted: int, only: str) -> None:
    faults, misses = [fault for fault in FAULTS if only in fault[0]], 0
    for rule, severity, plant in faults:
        for number in range(planted):
            if not is_found(rule, severity, plant, number):
                misses += 1
                print(f"missed {rule}: {plant.__name__}, table {number} {setting(number)}", flush=True)
    alarms: Counter[str] = Counter()
    for number in range(clean):
        findings = [finding for finding in clean_findings(number) if finding.severity != "note"]
        alarms.update({finding.severity for finding in findings})
        for finding in findings:
            print(f"clean table {number} {setting(number)[:2]}: {finding.severity} {finding.rule}: {finding.message}")
    total, rules = len(faults) * planted, len({rule for rule, _, _ in faults})
    print(f"Found {total - misses:,} of {total:,} faults, planted in {len(faults)} ways for {rules} rules.")
    print(f"Of {clean:,} clean tables, {alarms['error']} had an error and {alarms['warning']} a warning.")
    sys.exit(bool(misses or alarms["error"]))


main()
