"""The examples in the README and the manual run as written, top to bottom, in an empty directory."""

import re
from pathlib import Path

import pytest

import knnviz as kv
from docs.extensions.examples import BLOCK, run_examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMITTED_TEXT = re.compile(r"\s*```text\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    outputs = list(run_examples(text, str(page), tmp_path))
    assert len(outputs) == text.count("\n```") // 2
    for output in outputs:
        if output.stdout and (committed := COMMITTED_TEXT.match(text, output.end)):
            assert output.stdout.split() == committed[1].split()


@pytest.mark.parametrize(
    "example",
    [
        "python\nassert False",
        "sh\nknnviz plot pens --no-such-flag",
        "console\n$ knnviz plot no-such-data-set",
        "sh\npip install . && .venv/bin/knnviz plot pens \\\n  -k 99 && echo done",
    ],
)
def test_a_broken_example_fails(example, tmp_path):
    with pytest.raises(AssertionError):
        list(run_examples(f"Text.\n\n```{example}\n```\n", "page.md", tmp_path))


def test_each_example_reports_only_its_own_output(tmp_path):
    page = "```python\nopen('a.txt', 'w').close()\n```\n\n```python\nprint(1)\n```\n"
    outputs = [(output.stdout, output.paths) for output in run_examples(page, "page.md", tmp_path)]
    assert outputs == [("", [tmp_path / "a.txt"]), ("1\n", [])]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "gallery/README.md"], ids=lambda page: page.stem)
def test_file_links_resolve(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    listed = re.findall(r":: knnviz\.([\w.]+)", (ROOT / "docs/reference.md").read_text(encoding="utf-8"))
    datasets = {f"datasets.{name}" for name in kv.datasets.BUILT_IN_DATASETS}
    assert (set(kv.__all__) - {"datasets"} | datasets) - set(listed) == set()
