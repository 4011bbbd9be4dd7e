"""Extraction of messages from the source. ``python -m knnviz.i18n.extraction`` updates the catalogs.

Babel's own extractor does not read template strings.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, pofile

from knnviz.i18n.language import CATALOG_DIRECTORY, LANGUAGE_CODES

PACKAGE_DIRECTORY = Path(__file__).parents[1]
FORM_COUNTS = {"translate": 1, "mark_translatable": 1, "translate_plural": 2}
"""For each function that takes a message, the number of its leading arguments that are forms of it."""
HEADER_FIELDS = ("Language", "Plural-Forms", "MIME-Version", "Content-Type", "Content-Transfer-Encoding")


def extract_messages(directory: Path = PACKAGE_DIRECTORY) -> Catalog:
    """Return the English catalog of the Python files under `directory`."""
    catalog = Catalog(locale="en", fuzzy=False)
    for path in sorted(directory.rglob("*.py")):
        for forms, context in _find_messages(path):
            text = forms[0] if len(forms) == 1 else forms
            location = path.relative_to(directory).as_posix(), None
            catalog.add(text, text, [location], context=context)  # type: ignore[list-item]
    return catalog


def update_catalogs() -> None:
    """Rewrite each catalog with the messages of the source. New messages are empty, except in English."""
    english = extract_messages()
    for code in LANGUAGE_CODES:
        catalog = Catalog(locale=code, fuzzy=False)
        previous = english if code == "en" else read_catalog(code)
        for message in filter(lambda message: message.id, english):
            translation = previous.get(message.id, message.context)
            string = translation.string if translation else None
            catalog.add(message.id, string, message.locations, context=message.context)
        _write_catalog(catalog, CATALOG_DIRECTORY / f"{code}.po")


def read_catalog(code: str) -> Catalog:
    """Return the shipped catalog of the language `code`."""
    with (CATALOG_DIRECTORY / f"{code}.po").open("rb") as file:
        return pofile.read_po(file)


def _write_catalog(catalog: Catalog, path: Path) -> None:
    """Write `catalog` without the dates and placeholder names of Babel's header."""
    fields = dict(catalog.mime_headers)
    header = "".join(f'"{name}: {fields[name]}\\n"\n' for name in HEADER_FIELDS)
    body = "".join(pofile.generate_po(catalog, omit_header=True, include_lineno=False, width=0))
    path.write_text(f'msgid ""\nmsgstr ""\n{header}\n{body.rstrip()}\n', encoding="utf-8")


def _find_messages(path: Path) -> Iterator[tuple[tuple[str, ...], str | None]]:
    """Yield the forms and the context of each message in a file, in source order."""
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if not (form_count := FORM_COUNTS.get(getattr(call.func, "id", ""))):
            continue
        arguments = call.args[:form_count]
        # A variable holds a message from `mark_translatable`.
        if not all(isinstance(node, ast.Name | ast.Attribute | ast.Subscript) for node in arguments):
            contexts = (
                ast.literal_eval(keyword.value) for keyword in call.keywords if keyword.arg == "context"
            )
            yield tuple(_get_message_id(node, path) for node in arguments), next(contexts, None)


def _get_message_id(node: ast.expr, path: Path) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.TemplateStr(values=parts):
            return "".join(_get_message_id(part, path) for part in parts)
        case ast.Interpolation(value=ast.Name(id=name)):
            return f"{{{name}}}"
    raise ValueError(
        f"{path}:{node.lineno}: a message must be a literal string, or a template string of plain variables; "
        f"got {ast.unparse(node)}"
    )


if __name__ == "__main__":
    update_catalogs()
