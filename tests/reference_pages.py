"""The pages of the manual that are made from the code. test_generated.py keeps them current."""

import json
import math
from itertools import groupby
from pathlib import Path

import click
import yaml

from lossaudit.cli.commands import main
from lossaudit.rule.registry import load_rules
from lossaudit.spec.catalogue.registry import built_in_kinds
from lossaudit.spec.declaration import Declaration
from lossaudit_rules import RULES

RULES_INTRODUCTION = """\
# Rules

Every finding comes from one of these rules, and ends with its fix. `lossaudit explain RULE` says why the rule matters,
with an example. To accept a finding, [ignore it](declaration.md#ignoring-a-finding).

Each rule is listed with its usual severity. A claim that falls short of its `require` always has exactly one error, so
a rule that usually warns can also give an error.
"""
KEYS_INTRODUCTION = """\
# Keys

These are all the keys of `lossaudit.toml`, with defaults in bold. A boolean is false by default, unless it shows
otherwise. [The declaration](declaration.md) shows how the keys work together. R(than) is the mean loss of the model
`than`.
"""
OPTIONS_INTRODUCTION = """\
# Options

These are all the commands and their options, as `lossaudit COMMAND --help` lists them. An option with … may be given
several times. Unless its line names some commands, an option is for `check`, `compare`, `power` and `init`.
"""
CATALOGUE_INTRODUCTION = """\
# The catalogue

A loss whose name or `kind` is listed here gets its bounds and direction. `lossaudit explain NAME` adds its caveats and
what [theory](theory.md) says of it. In the formulas, y is the outcome, f is a score or forecast, p is a probability,
and z is y·f with y read as ±1. TP, FP, TN and FN count true and false positives and negatives.
"""
AUDITING_COMMANDS = ["check", "compare", "power", "init"]
USUAL_BOUNDS = {"Lower": (0, math.inf), "Higher": (0, 1)}
TOML_TABLES = {
    "[data]": "Data",
    "[losses.NAME]": "LossSpec",
    "[models.NAME]": "ModelSpec",
    "[slices.COLUMN.VALUE]": "SliceSpec",
    "[[claims]]": "ClaimSpec",
    "[[documents]]": "Document",
    "[[ignore]]": "Ignore",
}
TYPE_WORDS = {"string": "text", "integer": "whole number", "array": "list", "object": "table"}


def table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def rules_page():
    built_in = {rule.id: rule for rule in load_rules()}
    parts = [RULES_INTRODUCTION]
    for family, rules in groupby((built_in[rule.id] for rule in RULES), key=lambda rule: rule.family):
        parts.append(f"## {family.capitalize()}\n")
        parts.append("".join(f"- `{rule.id}` ({rule.severity}): {rule.summary}\n" for rule in rules))
    return "\n".join(parts)


def literal(value):
    return f"`{json.dumps(value)}`"


def values_of(schema):
    if "anyOf" in schema:
        return [word for each in schema["anyOf"] if each.get("type") != "null" for word in values_of(each)]
    if "enum" in schema or "const" in schema:
        return [literal(value) for value in schema.get("enum") or [schema["const"]]]
    return [TYPE_WORDS.get(schema["type"], schema["type"])]


def key_row(key, schema, is_required):
    values = list(dict.fromkeys(values_of(schema)))
    if (default := schema.get("default")) is not False and default not in (None, [], {}):
        shown = literal(default)
        values = [f"**{value}**" if value == shown else value for value in dict.fromkeys([*values, shown])]
    return f"`{key}`{' (required)' * is_required}", ", ".join(values), schema["description"]


def keys_page():
    schemas = Declaration.model_json_schema()["$defs"]
    parts = [KEYS_INTRODUCTION]
    for title, name in TOML_TABLES.items():
        schema = schemas.pop(name)
        rows = [key_row(key, each, key in schema.get("required", ())) for key, each in schema["properties"].items()]
        parts += [f"## `{title}`\n", table(("key", "takes", "meaning"), rows)]
    assert not schemas, "a table of the declaration is missing from TOML_TABLES"
    return "\n".join(parts)


def options_page():
    commands, users = [], {}
    for name, command in main.commands.items():
        context = click.Context(command)
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        commands.append((f"`lossaudit {usage}`", command.help.partition("\n")[0]))
        for option in (each for each in command.params if isinstance(each, click.Option)):
            spelled, meaning = option.get_help_record(context)
            users.setdefault((option.group, f"`{spelled}`{' …' * option.multiple}", meaning), []).append(name)
    parts = [OPTIONS_INTRODUCTION, table(("command", "what it does"), commands)]
    for group in dict.fromkeys(group for group, _, _ in users):
        rows = [
            (option + f" ({', '.join(names)})" * (names != AUDITING_COMMANDS), text)
            for (its, option, text), names in users.items()
            if its == group
        ]
        parts += [f"## {group}\n", table(("option", "meaning"), rows)]
    inputs = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_bytes())["inputs"]
    rows = [
        (f"`{name}`", each["default"] and f"`{each['default']}`", each["description"]) for name, each in inputs.items()
    ]
    return "\n".join([*parts, "## Inputs of the GitHub action\n", table(("input", "default", "meaning"), rows)])


def catalogue_page():
    parts = [CATALOGUE_INTRODUCTION]
    for direction, usual in USUAL_BOUNDS.items():
        names = {}
        for kind in built_in_kinds().values():
            if kind.higher_is_better == (direction == "Higher"):
                bounds = "; bounds [{:g}, {:g}]".format(*kind.bounds) * (tuple(kind.bounds) != usual)
                names.setdefault(kind.formula + bounds, []).append(f"`{kind.name}`")
        parts += [
            f"## {direction} is better\n",
            "The bounds are [{:g}, {:g}], unless others are given.\n".format(*usual),
            table(("kind", "formula"), [(", ".join(each), formula) for formula, each in names.items()]),
        ]
    return "\n".join(parts)


PAGES = {"rules.md": rules_page, "keys.md": keys_page, "options.md": options_page, "catalogue.md": catalogue_page}
