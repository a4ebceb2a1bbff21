"""Runs the stages of an audit: plan → scan → faults → verdicts → explanations → report."""
