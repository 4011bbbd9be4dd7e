"""The declaration of each flag, and the groups that commands share. A flag has the name of its keyword."""

from dataclasses import replace

from knnviz.cli import parsers
from knnviz.cli.option_groups import Flag
from knnviz.cli.parsers import parse_number, parse_numbers
from knnviz.formats import OutputKind, get_formats
from knnviz.model_selection.scoring import SCORINGS
from knnviz.neighbors.metrics import METRICS
from knnviz.plotting.layers import LAYERS
from knnviz.slides.registry import SLIDES


def _assign_section(section: str, *flags: Flag) -> list[Flag]:
    return [replace(flag, section=section) for flag in flags]


def _create_toggle(name: str, help: str) -> Flag:
    return Flag(name, None, help, is_negatable=True)


def exclude_flags(flags: list[Flag], *names: str) -> list[Flag]:
    return [flag for flag in flags if flag.name not in names]


def _join_alternatives(*names: str) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def format_extensions(*kinds: OutputKind) -> str:
    """Return the extensions of some output kinds for a help text, such as ".pptx or .pdf"."""
    return _join_alternatives(*(f".{extension}" for extension in get_formats(*kinds)))


def create_output_flag(help: str, *aliases: str) -> Flag:
    return Flag("output", "FILE", help, aliases=["-o", *aliases])


COMMON_FIGURE_EXTENSIONS = ".png, .pdf, .svg or another format of 'knnviz plot'"
FIGURE_OUTPUT = create_output_flag(
    f"A figure: {format_extensions('figure')}. By default, a new PNG in the working directory."
)
SOURCE = Flag(
    "source",
    "SOURCE",
    "A CSV, text, ARFF or workbook file, - for standard input, or a built-in data set: iris, digits, wine, "
    "pens, blobs, moons, circles, spirals, mixture, wave, hills.",
    is_positional=True,
)
NEW_ROWS = Flag("new_rows", "NEW_ROWS", "A file of rows to label, or -.", is_positional=True)
TARGET, FEATURES, REGRESSION, TEST = _assign_section(
    "Data",
    Flag(
        "target",
        "COLUMN",
        "What to predict, by name or 0-based position; -1 is the last column. By default, it is detected.",
    ),
    Flag(
        "features",
        "COLUMN",
        "A feature; repeat for each. By default, every column of numbers but IDs.",
        aliases=["-f"],
        is_repeatable=True,
    ),
    Flag("regression", None, "The target holds values, not classes."),
    Flag("test", "FILE", "Labelled rows to test on, with the columns of SOURCE."),
)
*READ_OPTIONS, SECOND_SHEET = _assign_section(
    "Reading files",
    Flag("sheet", "SHEET", "A workbook's sheet, by name or 0-based position."),
    _create_toggle("header", "Whether the first row names the columns."),
    Flag("separator", "CHAR", "What separates cells: a character, tab or space.", parsers.parse_separator),
    Flag("decimal", "CHAR", "The decimal mark: '.' or ','."),
    Flag("encoding", "NAME", "Such as utf-8 or cp1252."),
    Flag("na_values", "TEXT", "A mark for a missing value; repeat for each.", is_repeatable=True),
    Flag("second_sheet", "SHEET", "The sheet of the second file."),
)
TRAINING_DATA = [SOURCE, TARGET, FEATURES, *READ_OPTIONS]
CLASSIFICATION_DATA = [*TRAINING_DATA, TEST, SECOND_SHEET]
DATA = [*TRAINING_DATA, REGRESSION, TEST, SECOND_SHEET]

_METRIC_NAMES = _join_alternatives(
    *(f"{name} (default)" if name == "euclidean" else name for name in METRICS)
)
K, KS, METRIC, METRIC_LIST, *VOTING = _assign_section(
    "Model",
    Flag("k", "N", "How many neighbours vote. Default: 5.", parse_number, aliases=["--k"]),
    Flag(
        "ks",
        "KS",
        "The values of k: 1:31:2 (31 included) or 1,3,5. By default, to suit the rows.",
        parsers.parse_ks,
    ),
    Flag("metric", "NAME", f"{_METRIC_NAMES}."),
    Flag("metric", "NAMES", f"{_METRIC_NAMES}; several, with commas, play in turn.", parsers.parse_names),
    Flag(
        "p",
        "POWER",
        "The power of the Minkowski metric, which it selects if there is no --metric.",
        parse_number,
        aliases=["--p"],
    ),
    Flag("weights", "NAME", "uniform (default), distance for votes of 1 / distance, or gaussian."),
    Flag("bandwidth", "DISTANCE", "The width of gaussian weights. Default: the k-th distance.", parse_number),
    Flag("scale", "NAME", "standard or minmax gives each feature an equal say.", parsers.parse_scale),
    Flag("ties", "RULE", "Who wins a tied vote: nearest (default), first or last."),
)
MODEL = [METRIC, *VOTING]
_LIST_PARSERS = {
    "k": parsers.parse_ks,
    "p": parse_numbers,
    "bandwidth": parse_numbers,
    "scale": parsers.parse_scales,
}
MODEL_LISTS = [
    replace(flag, metavar=f"{flag.metavar},...", parser=_LIST_PARSERS.get(flag.name, parsers.parse_list))
    for flag in [K, *MODEL]
]

VIEW = _assign_section(
    "Map",
    Flag(
        "view",
        "NAME",
        "For more than two features: pca, lda, tsne, or slice through the two given with -f. "
        "By default, the first faithful one of two dominant features, pca and lda, else tsne.",
    ),
    Flag(
        "at",
        "NAME=X,...",
        "Where a slice holds the other features. Default: typical values.",
        parsers.parse_value_mapping,
        is_repeatable=True,
    ),
    Flag(
        "within",
        "DISTANCE",
        "Draw only the points this close to a slice; or by feature, as NAME=X,...",
        parsers.parse_number_or_mapping,
    ),
)
MESH = _assign_section(
    "Map",
    Flag("resolution", "N[,N]", "Cells on each side.", parse_numbers),
    Flag("step", "X[,Y]", "The size of a cell, in place of --resolution.", parse_numbers),
    Flag("margin", "SHARE", "Room around the data, as a share of its span.", parse_number),
    Flag("xlim", "LOW,HIGH", "The horizontal limits.", parse_numbers),
    Flag("ylim", "LOW,HIGH", "The vertical limits.", parse_numbers),
    Flag("xscale", "NAME", "The horizontal scale: linear, log, symlog, asinh or logit."),
    Flag("yscale", "NAME", "The vertical scale."),
)
LANGUAGE = Flag(
    "language", "CODE", "Of the generated text: en (default), ru, ar, or a .po file.", section="Look"
)
FIGURE = _assign_section(
    "Look",
    LANGUAGE,
    Flag("title", "TEXT", "In place of the model's description; '' for none."),
    Flag("context", "NAME", "Sizes of text and lines: paper, notebook, talk or poster."),
    Flag("dark", None, "Draw on a dark background."),
    Flag("figsize", "W,H", "The figure's size in inches.", parse_numbers),
    Flag(
        "legend", "KIND", "yes, no, or regions for names on a map's regions.", parsers.parse_boolean_or_name
    ),
)
MAP_STYLE = _assign_section(
    "Look",
    Flag("palette", "NAME", "A seaborn palette, or colours with commas between them.", parsers.parse_palette),
    Flag(
        "colors",
        "CLASS=COLOR,...",
        "Colours for some or all classes.",
        parsers.parse_mapping,
        is_repeatable=True,
    ),
    Flag("class_order", "CLASS,...", "The order of the legend, colours and markers.", parsers.parse_list),
    Flag(
        "class_names",
        "NAME,...",
        "Names to display: in legend order, or as CLASS=NAME,...",
        parsers.parse_class_names,
    ),
    Flag(
        "markers",
        "MARKER,...",
        "matplotlib markers: one for all classes, one for each, or as CLASS=MARKER,...",
        parsers.parse_markers,
    ),
    Flag(
        "fill",
        "KIND",
        "yes (default), no for boundaries only, or hatch for printing in gray.",
        parsers.parse_boolean_or_name,
    ),
    *(
        Flag(layer.option, None, layer.flag_help, is_negatable=layer.is_negatable)
        for layer in LAYERS
        if layer.flag_help
    ),
    Flag("aspect", "RATIO", "equal, auto or a number.", parsers.parse_number_or_name),
)
CLASS_DISPLAY = [flag for flag in MAP_STYLE if flag.name in ("class_order", "class_names")]
MAP = [*VIEW, *MESH, *FIGURE, *MAP_STYLE]
SAVING = _assign_section(
    "Look",
    Flag("dpi", "N", "Pixels an inch. Default: 200.", parse_number),
    Flag("transparent", None, "Save the figure without a background."),
)
NCOLS = Flag("ncols", "N", "Panels in a row. By default, to suit the figure.", parse_number, section="Look")
CMAP = Flag("cmap", "NAME", "The colormap of the probabilities, such as viridis.", section="Look")

VALIDATION = [
    Flag(
        "cv",
        "HOW",
        "Validation: a number of folds (default 5), loo, or a share to hold out.",
        parsers.parse_number_or_name,
    ),
    Flag("seed", "N", "Chooses the random splits. Default: 0.", parse_number),
    Flag(
        "scoring", "NAME", f"The score of a classifier: {_join_alternatives(*SCORINGS)}. Default: accuracy."
    ),
]
SCORES = _create_toggle("scores", "Validate each panel, and show its score (default).")
BAYES_ERROR = Flag("bayes_error", "RATE", "The lowest error possible, to draw on the curve.", parse_number)
PLAYBACK = [
    Flag("fps", "N", "Frames a second.", parse_number),
    _create_toggle("loop", "Play again and again (default), or once."),
]

SWEEP = [
    Flag("curve", None, "Put the error curve beside the map."),
    *VALIDATION,
    BAYES_ERROR,
    *PLAYBACK,
    Flag("pause", "SECONDS", "Extra time on the best k.", parse_number),
    Flag("size", "WxH", "In pixels. Default: 960x540.", parse_numbers),
]

CONFUSION = Flag("confusion", "FILE", f"Draw the confusion matrix: {COMMON_FIGURE_EXTENSIONS}.")
JSON = Flag("json", None, "Print the results as JSON, and nothing else.")
EVALUATION = [
    replace(K, help="The k to test. Default: the best."),
    Flag(
        "test_size",
        "SHARE",
        "The share of the rows reserved to test the best k. Default: 0.25.",
        parse_number,
    ),
]
CURVE = [
    BAYES_ERROR,
    *_assign_section(
        "Look",
        _create_toggle("train", "Draw the training error (default)."),
        _create_toggle("best", "Mark the best k on the curve (default)."),
        _create_toggle("baseline", "Show the error of a constant prediction on the curve (default)."),
        Flag("label", "TEXT", "The curve's name in the legend."),
        Flag("color", "COLOR", "The curve's colour."),
        Flag("k_axis", None, "With --x 1/k or n/k, add a top axis in k."),
        Flag("x", "AXIS", "The curve's horizontal axis: k (default), 1/k or n/k.", aliases=["--x"]),
        Flag(
            "errorbar",
            "KIND",
            "The spread across folds: sd for a band (default), se for standard-error bars, or none.",
            parsers.parse_boolean_or_name,
        ),
    ),
]

QUERY = Flag("query", "X,Y,...", "The point to explain: 3,7 or sex=f,age=30.", parsers.parse_point)
ROW = Flag("row", "N", "Or a row of SOURCE, from 0. It is left out of its own neighbours.", parse_number)
FORMAT = Flag("format", "NAME", "How to print the table: text (default), markdown or latex.")
LECTURE_STEP = Flag("lecture_step", "N", "Draw one of the five steps of the animation.", parse_number)
QUERY_ANIMATION = [
    Flag(
        "path",
        "X,Y",
        "Animate the query from point to point; repeat for each.",
        parsers.parse_point,
        is_repeatable=True,
    ),
    Flag("frames", "N", "How many frames the path takes.", parse_number),
    *PLAYBACK,
]
EXPLANATION_STYLE = _assign_section(
    "Look",
    _create_toggle("regions", "Draw the regions too. By default, for wide data."),
    _create_toggle("zoom", "Close in on the neighbours. By default, if they are hard to see."),
    _create_toggle("table", "Draw the table and the tally (default)."),
    _create_toggle("caption", "Draw the sentence beneath (default)."),
    Flag("image_shape", "HxW", "Draw each row as an image; none never does.", parsers.parse_image_shape),
)

DECK = [
    Flag(
        "slides",
        "NAMES",
        f"Which slides, in what order, with commas between them: {', '.join(SLIDES)}. "
        "By default, all that the data allow.",
    ),
    Flag("title", "TEXT", "That of the first slide."),
    Flag("template", "FILE", "A .pptx or .potx file whose design the deck takes."),
    QUERY,
    *VALIDATION,
]
SLIDE_STYLE = exclude_flags([*FIGURE, *MAP_STYLE], "title", "figsize")

EXERCISES = [
    Flag("count", "N", "How many variants, one per student. Default: 30.", parse_number),
    Flag("seed", "N", "Chooses the problems. Default: 0.", parse_number),
    replace(LANGUAGE, section="Options"),
]
PAPER = Flag("paper", "SIZE", "The page size: a4 (default) or letter.")

FLAG_NAMES = frozenset(
    flag.name
    for group in (
        *(DATA, MODEL, MAP, SWEEP, EVALUATION, CURVE, QUERY_ANIMATION, EXPLANATION_STYLE, DECK, EXERCISES),
        [*SAVING, KS, NCOLS, CMAP, SCORES, ROW, CONFUSION, JSON, FORMAT, LECTURE_STEP, PAPER],
    )
    for flag in group
    if not flag.is_positional
)
"""The keywords that a message prints as flags."""
