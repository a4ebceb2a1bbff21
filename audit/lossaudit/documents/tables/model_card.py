"""The `model-index` of a model card's front matter → numbers with their labels.

A dataset's `name`, `type` or `config` can name a slice, with or without its owner. A value that spells out a float32
is compared to about seven digits. One metric given for several datasets that the data does not know is unchecked.
"""

from collections.abc import Iterator

import yaml

from lossaudit.documents.formats import Cell
from lossaudit.documents.names import Names
from lossaudit.documents.numbers import read_cell
from lossaudit.documents.tables.labels import Label, read_label
from lossaudit.documents.tables.layout import Heading, NumberCell
from lossaudit.errors import AuditError
from lossaudit.spec import limits
from lossaudit.spec.declaration.models import Location


def read_model_index(front_matter: str, file: str, names: Names) -> list[NumberCell]:
    return list(_ModelCard(file, names).numbers(_compose(front_matter, file)))


def _compose(text: str, file: str) -> yaml.Node | None:
    """The node graph, in which nothing is constructed and an alias is not copied."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            limits.enforce(file, "levels of nesting", depth, limits.NESTING)
        return yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise AuditError(f"{file}{line}: the front matter is not YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise AuditError(f"{file}: the front matter is not YAML: {str(error).splitlines()[0]}") from error


class _ModelCard:
    def __init__(self, file: str, names: Names) -> None:
        self._file, self._names = file, names
        self._fields: dict[yaml.Node | None, dict[str, yaml.Node]] = {}
        # Aliases let a small file repeat a list many times over, so every visit is counted.
        self._visits = 0

    def numbers(self, root: yaml.Node | None) -> Iterator[NumberCell]:
        for model in self._items(root, "model-index"):
            name = self._heading(model, "name")
            for result in self._items(model, "results"):
                data = self._data(self._field(result, "dataset"))
                for metric in self._items(result, "metrics"):
                    value, loss = self._cell(metric, "value"), self._metric(metric)
                    if name and loss and value:
                        yield NumberCell(
                            value, read_cell(value.text), (self._visits, 0), 0, loss, (*data, name), None, 0
                        )

    def _data(self, dataset: yaml.Node | None) -> list[Heading]:
        """The slices that a dataset names, or else its names; and its split."""
        found = [heading for key in ("name", "type", "config") if (heading := self._heading(dataset, key))]
        found += [_without_owner(heading, self._names) for heading in found if "/" in heading.cell.text]
        slices = [heading for heading in found if heading.label.slices]
        unknown = [Heading(Label(heading.cell.text, understood=False), heading.cell) for heading in found]
        split = self._heading(dataset, "split")
        return [*(slices or unknown), *([split] if split and not split.label.model else ())]

    def _metric(self, metric: yaml.Node) -> tuple[Heading, ...]:
        """Its name is the more exact, as in "normalized accuracy"; its type stands in where the name is unknown."""
        name, kind = self._heading(metric, "name"), self._heading(metric, "type")
        return (name,) if name and name.label.loss else tuple(filter(None, (name, kind)))

    def _field(self, node: yaml.Node | None, key: str) -> yaml.Node | None:
        if node not in self._fields:
            pairs = node.value if isinstance(node, yaml.MappingNode) else ()
            self._fields[node] = {name.value: value for name, value in pairs if isinstance(name, yaml.ScalarNode)}
        return self._fields[node].get(key)

    def _items(self, node: yaml.Node | None, key: str) -> Iterator[yaml.Node]:
        found = self._field(node, key)
        for item in found.value if isinstance(found, yaml.SequenceNode) else filter(None, [found]):
            self._visits += 1
            limits.enforce(self._file, "model-index entries", self._visits, limits.CLAIMS)
            yield item

    def _cell(self, node: yaml.Node | None, key: str) -> Cell | None:
        found = self._field(node, key)
        if not isinstance(found, yaml.ScalarNode) or not found.value:
            return None
        return Cell(found.value[:400].strip(), Location(file=self._file, line=found.start_mark.line + 1))

    def _heading(self, node: yaml.Node | None, key: str) -> Heading | None:
        cell = self._cell(node, key)
        return Heading(read_label(cell.text, self._names), cell) if cell else None


def _without_owner(dataset: Heading, names: Names) -> Heading:
    """A dataset's id on the Hub is OWNER/NAME."""
    return Heading(read_label(dataset.cell.text.rpartition("/")[2], names), dataset.cell)
