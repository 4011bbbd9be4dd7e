"""The documentation site. Build it with `sphinx-build -W docs site`."""

import logging
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
for logger_name in ("fontTools", "knnviz", "matplotlib"):  # a dependency of the theme enables INFO globally
    logging.getLogger(logger_name).setLevel(logging.WARNING)

project = "knnviz"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
extensions += ["extensions.example_output", "extensions.option_table"]

html_theme = "furo"
html_title = project
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["examples.css"]

myst_heading_anchors = 3  # so that a link to a heading works here as it does in the repository
myst_enable_extensions = ["attrs_inline"]
smartquotes = False  # quoted words in docstrings are Python strings
default_role = "code"  # `name` in a docstring is code, as in Markdown
toc_object_entries_show_parents = "hide"

autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False
napoleon_use_param = False  # those words are prose, not links
