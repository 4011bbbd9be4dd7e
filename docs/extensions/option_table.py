"""A Sphinx directive that tabulates options from a docstring. Its body lists their names."""

import inspect
from annotationlib import Format
from pkgutil import resolve_name

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from knnviz.signatures import parse_parameter_docs


class OptionTable(SphinxDirective):
    required_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        function = resolve_name(f"knnviz:{self.arguments[0]}")
        entries = parse_parameter_docs(inspect.getdoc(function))
        parameters = inspect.signature(function, annotation_format=Format.STRING).parameters
        lines = ["| Option | Meaning |", "|---|---|"]
        for name in " ".join(self.content).split():
            heading, _, description = entries[name].partition("\n")
            value_type = heading.partition(" : ")[2].removesuffix(", optional")
            default = parameters[name].default
            if default not in (None, inspect.Parameter.empty) and "default" not in value_type:
                value_type += f", default {default!r}".replace("'", '"')
            cell = " ".join(f"[{value_type}]{{.option-type}} {description}".split()).replace("|", r"\|")
            lines.append(f"| `{name}` | {cell} |")
        return self.parse_text_to_nodes("\n".join(lines))


def setup(app: Sphinx) -> None:
    app.add_directive("option-table", OptionTable)
