"""Details of EPS and PGF files that only another program would reveal."""

import re
import shutil

import pytest

import knnviz as kv


def test_eps_hatches_are_set_in_the_rgb_color_space():
    eps = (
        kv.plot_regions(*kv.datasets.moons(20), fill="hatch", resolution=32).to_bytes("eps").decode("latin-1")
    )
    eps = re.sub(r"gsave\n.* setgray\nfill\ngrestore", "", eps)  # a background, whose color is restored
    operators = re.findall(r"setgray|setrgbcolor|setpattern", eps)
    assert {operators[index - 1] for index, name in enumerate(operators) if name == "setpattern"} == {
        "setrgbcolor"
    }


@pytest.mark.skipif(not shutil.which("xelatex"), reason="PGF output measures text with xelatex")
def test_pgf_selects_no_font():
    assert b"setmainfont" not in kv.plot_regions(*kv.datasets.pens(), k=1, resolution=16).to_bytes("pgf")
