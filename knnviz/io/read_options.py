"""Options that override the automatic detection of a file's format."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from knnviz.errors import InputError
from knnviz.signatures import OptionGroup
from knnviz.validation import check_choice


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    """Options for reading a file. A field that is None is detected from the content.

    Parameters
    ----------
    sheet : str or int, optional
        The worksheet, by name or 0-based position. By default, the only sheet that contains a table.
    header : bool, optional
        Whether the table starts with column names.
    separator : str, optional
        The character between cells. A space matches any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark, for files in which a number such as 1,234 is ambiguous.
    encoding : str, optional
        The encoding of a text file, such as ``"cp1252"``.
    na_values : str or sequence of str, optional
        Cells that mean a missing value, such as ``"-999"``. Any other label is then a class, even ``NA``.
    """

    sheet: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    na_values: Collection[str] | None = None

    def __post_init__(self) -> None:
        check_choice("header", self.header, (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        is_character = isinstance(self.separator, str) and len(self.separator) == 1
        if self.separator is not None and (not is_character or self.separator in '"\r\n'):
            raise InputError(
                f"separator must be one character, such as ',' or ';'; got {self.separator!r}",
                parameter="separator",
            )
        if (na_values := self.na_values) is not None:
            is_scalar = isinstance(na_values, str) or not isinstance(na_values, Collection)
            object.__setattr__(self, "na_values", {str(na_values)} if is_scalar else set(map(str, na_values)))
