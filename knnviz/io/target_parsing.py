"""Parsing a file's target column as class labels or as regression values."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.column_lookup import clean_text, normalize_name
from knnviz.data.labels import Target, as_target
from knnviz.errors import Message, Parameter
from knnviz.formatting import format_list
from knnviz.io.column_parsing import FileColumn
from knnviz.io.number_parsing import is_missing_value, is_numeral

AMBIGUOUS_NA_VALUES = frozenset({"na", "n/a", "n.a.", "nan", "null", "."})
"""Texts that may be either a missing label or a class."""
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def parse_target(column: FileColumn, regression: bool | None) -> tuple[Target, list[str]]:
    """Return the encoded target, and notes on ambiguous labels."""
    column.check_calculated()
    name = column.name if column.has_name else None
    if regression or (column.is_numeric and (column.finite_numbers != np.floor(column.finite_numbers)).any()):
        return as_target(column.get_validated_numbers(), regression, name), []
    if column.is_numeric and (integers := _parse_integer_labels(column)) is not None:
        return as_target(integers, regression, name), []
    missing_texts, missing_notes = _find_missing_labels(column)
    label_counts = {text: count for text, count in column.value_counts.items() if text not in missing_texts}
    canonical_labels, merge_notes = merge_spellings(label_counts)
    codes, texts = column.factorized
    target = as_target(list(map(canonical_labels.get, texts)), regression, name)
    return replace(target, values=target.values[codes]), missing_notes + merge_notes


def _parse_integer_labels(column: FileColumn) -> Array | None:
    """Return the labels as integers, or None if the conversion would lose a label such as 007, 3+ or None."""
    if column.invalid_cells or column.has_numeric_codes or abs(column.finite_numbers).max(initial=0) >= 1e15:
        return None
    is_missing = np.isnan(column.numbers)
    na_values = AMBIGUOUS_NA_VALUES if column.table.options.na_values is None else frozenset()
    for text in set(column.get_texts(is_missing)):
        if not (is_missing_value(text) or is_numeral(text) or text.lower() in na_values):
            return None
    labels = np.where(is_missing, 0, column.numbers).astype(np.int64)
    return np.ma.masked_array(labels, is_missing) if is_missing.any() else labels


def _find_missing_labels(column: FileColumn) -> tuple[set[str], list[str]]:
    """Return the texts that mean a missing label, and notes. NA does only if a numeric column has it too."""
    if column.table.options.na_values is not None:
        return {""}, []
    counts = column.value_counts
    missing_texts = set(filter(is_missing_value, counts))
    ambiguous_texts = [text for text in counts if text.lower() in AMBIGUOUS_NA_VALUES]
    if column.is_numeric:
        return missing_texts.union(ambiguous_texts), []
    notes: list[str] = []
    for text in ambiguous_texts:
        subject = f"{text!r} in {column.display_name} ({counts[text]:,} of {counts.total():,} rows)"
        if any(other.is_numeric and text in other.get_texts() for other in column.table_columns):
            missing_texts.add(text)
            note = t"took {subject} as missing; if it is a class, give {Parameter('na_values', '')}"
        else:
            note = t"took {subject} as a class; if it means missing, give {Parameter('na_values', text)}"
        notes.append(Message(note))
    return missing_texts, notes


def merge_spellings(counts: dict[str, int], noun: str = "class") -> tuple[dict[str, str], list[str]]:
    """Map each label to the most frequent spelling with the same normalized form, and return notes."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counts.items():
        groups[_normalize_label(text)][clean_text(text)] += count
    variants = {key: sorted(group) for key, group in groups.items() if len(group) > 1}
    # Case is significant in an alphabet of letters, and in genotypes (AA, Aa, aa).
    is_alphabet = len(variants) > 5 and all(len(key) == 1 for key in variants)
    is_genotype = len(groups) == 1 and len(min(groups)) <= 2
    if variants and (is_alphabet or is_genotype):
        plural = "classes" if noun == "class" else "categories"
        note = f"kept {format_list(sorted(counts), 6)} as separate {plural}, though some differ only in case"
        return {text: clean_text(text) for text in counts}, [note]
    canonical = {key: max(sorted(group), key=group.__getitem__) for key, group in groups.items()}
    notes = [
        f"took {format_list(texts)} as one {noun}, {canonical[key]!r}" for key, texts in variants.items()
    ]
    return {text: canonical[_normalize_label(text)] for text in counts}, notes[:10]


def match_classes(classes: Array, training_classes: Array) -> list[Any]:
    """Replace each of `classes` by the training class with the same normalized form, if that is unique."""
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    for label in training_classes.tolist():
        groups[_normalize_label(str(label))].append(label)
    return [
        matches[0] if len(matches := groups[_normalize_label(str(label))]) == 1 else label
        for label in classes.tolist()
    ]


def _normalize_label(label: str) -> str:
    """Normalize case, whitespace and full-width characters, and remove a single trailing period."""
    normalized = normalize_name(label.translate(_FULL_WIDTH_TO_ASCII))
    return normalized if normalized.endswith("..") else normalized.removesuffix(".") or normalized
