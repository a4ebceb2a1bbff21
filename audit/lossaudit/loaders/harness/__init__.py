"""Readers for the logs of evaluation harnesses. Each turns a file into runs."""
