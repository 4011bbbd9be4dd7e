"""`make_exercises` and its result."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.errors import InputError
from knnviz.exercises.content import build_variant
from knnviz.exercises.document import KEY_MARKER, Worksheet, remove_answers
from knnviz.exercises.problems import Variant, generate_variants
from knnviz.formats import get_formats
from knnviz.i18n import Language, LanguageOption, get_language, translate, use_language
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

MAX_VARIANTS = 1000
PAGE_SIZES = {"a4": (595.28, 841.89), "letter": (612.0, 792.0)}


@dataclass(frozen=True, repr=False)
class Exercises:
    """The result of `make_exercises`: one variant of the problems per student."""

    variants: list[Variant]
    """For each student, the `points`, `labels` and `query` of each problem."""
    seed: int
    language: Language

    @public_function()
    def save(self, path: PathLike, *, paper: str = "a4") -> tuple[Path, Path]:
        """Write the questions to `path`, and the key beside it. On failure, neither file is changed.

        Parameters
        ----------
        path : str or path
            A .pdf, .md or .tex file. The key of "sheet.pdf" is "sheet-key.pdf". An existing file of that
            name is replaced only if it is a key.
        paper : {"a4", "letter"}, default "a4"
            The page size of PDF and LaTeX.

        Returns
        -------
        tuple of pathlib.Path
            The paths of the questions and of the key.
        """
        check_choice("paper", paper, PAGE_SIZES)
        formats, sheet_path = get_formats("worksheet"), Path(path).expanduser()
        write_worksheet = resolve_name(formats[check_output_path(path, formats)].writer)
        key_path = sheet_path.with_stem(f"{sheet_path.stem}-key")
        check_output_path(key_path, formats)
        previous_key = _read_previous_key(key_path, sheet_path)
        sheet, key = self._build_worksheets(paper)
        is_key_replaced = False
        try:
            with write_atomically(sheet_path) as temporary_sheet_path:
                write_worksheet(sheet, temporary_sheet_path)
                with write_atomically(key_path) as temporary_key_path:
                    write_worksheet(key, temporary_key_path)
                is_key_replaced = True
        except OSError:  # On Windows, the last rename fails if a viewer has the sheet open.
            if is_key_replaced and previous_key is None:
                key_path.unlink()
            elif is_key_replaced and previous_key is not None:
                key_path.write_bytes(previous_key)
            raise
        return sheet_path, key_path

    def _build_worksheets(self, paper: str) -> tuple[Worksheet, Worksheet]:
        """Return the questions and the key."""
        with use_language(self.language):
            variants = [build_variant(variant, number) for number, variant in enumerate(self.variants, 1)]
            seed = str(self.seed)
            key_title = translate(t"k-nearest neighbours: answer key (seed {seed})")
            key = Worksheet(key_title, "", variants, self.language, PAGE_SIZES[paper])
            title, name_label = translate("k-nearest neighbours: exercises"), translate("Name:")
        return replace(
            key, title=title, name_label=name_label, variants=list(map(remove_answers, variants))
        ), key

    def __repr__(self) -> str:
        return f"Exercises(count={len(self.variants)}, seed={self.seed}, language={self.language.code!r})"


@public_function()
def make_exercises(count: int = 30, *, seed: int = 0, language: LanguageOption = None) -> Exercises:
    """Generate problems that can be worked by hand, in one variant per student, with a worked key.

    The five problems are: compute distances, classify for several k and metrics, scale the features,
    resolve a tie, and sketch the 1-NN boundary. No other tie occurs.

    Parameters
    ----------
    count : int, default 30
        The number of variants, from 1 to 1,000. A larger count keeps the earlier variants.
    seed : int, default 0
        The seed of the random number generator.
    language : str or path, optional
        The language of the text: "en" (the default), "ru", "ar" or the path of a .po file.

    Returns
    -------
    Exercises
        With `save` and `variants`.

    Examples
    --------
    >>> make_exercises(count=2, seed=7)
    Exercises(count=2, seed=7, language='en')
    """
    count, seed = check_integer("count", count, 1, MAX_VARIANTS), check_integer("seed", seed, 0)
    return Exercises(generate_variants(count, seed), seed, get_language())


def _read_previous_key(key_path: Path, sheet_path: Path) -> bytes | None:
    """Return the content of `key_path`, if it exists. The caller did not name it, so it must be a key."""
    if key_path.resolve() == sheet_path.resolve():
        reason = "it is the same file as the questions"
    elif not key_path.exists():
        return None
    elif KEY_MARKER.encode() in (content := key_path.read_bytes()):
        return content
    else:
        reason = "the file exists and is not a key that knnviz wrote; move it, or choose another name"
    raise InputError(f"cannot write the key to {str(key_path)!r}: {reason}", parameter="path")
