import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import knnviz as kv
from knnviz.i18n import (
    get_language,
    mark_translatable,
    resolve_language,
    translate,
    translate_plural,
    use_language,
)
from knnviz.i18n.extraction import extract_messages

HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'
POLISH = (
    HEADER.format("pl")
    + """
msgid "{name} has {value}"
msgstr "{value} dla {name}"

msgid "{count} point"
msgid_plural "{count} points"
msgstr[0] "{count} punkt"
msgstr[1] "{count} punkty"
msgstr[2] "{count} punktów"
"""
)


@pytest.fixture
def catalog_path(tmp_path):
    return tmp_path / "catalog.po"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_catalog_reorders_placeholders_and_localizes_numbers(catalog_path, encoding, newline):
    catalog_path.write_text(POLISH, encoding=encoding, newline=newline)
    name, value = "v1.5 {value}", 1234.5
    with use_language(catalog_path):
        assert translate(t"{name} has {value:,.2f}") == "1\xa0234,50 dla v1.5 {value}"
        assert translate("Not in the catalog") == "Not in the catalog"


@pytest.mark.parametrize(("count", "expected"), [(1, "1 punkt"), (22, "22 punkty"), (12, "12 punktów")])
def test_plural_form_follows_the_locale(catalog_path, count, expected):
    catalog_path.write_text(POLISH, encoding="utf-8")
    with use_language(str(catalog_path)):
        assert translate_plural(t"{count} point", t"{count} points", count) == expected


def test_name_of_the_other_direction_is_isolated():
    name, value = "زهرة", 3
    assert translate(t"{name} has {value}") == "\u2068زهرة\u2069 has 3"
    name = "setosa"
    assert translate(t"{name} has {value}") == "setosa has 3"
    with use_language("ar"):
        assert translate(t"{name} has {value}") == "setosa has 3"
        assert translate(t"{value} ({name})") == "3 (setosa)"
        assert translate(t"class {name}") == "الفئة \u2068setosa\u2069"


def test_deferred_text_is_english_as_a_string():
    fold_count = 5
    with use_language("ar"):
        method = pickle.loads(pickle.dumps(mark_translatable(t"{fold_count}-fold cross-validation")))
    with use_language("ru"):
        assert f"{method}" == "5-fold cross-validation"
        assert translate(method) == translate(t"{method}") == "5-блочная кросс-валидация"


def test_language_is_local_to_its_block_and_thread():
    with use_language("ru"), use_language(None), ThreadPoolExecutor() as pool:
        assert (get_language().code, pool.submit(get_language).result().code) == ("ru", "en")
    assert get_language().code == "en"


def test_language_survives_pickle():
    assert pickle.loads(pickle.dumps(resolve_language("ar"))) == resolve_language("ar")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,value\n1,2\n", "not in PO format"),
        ('msgid "a"\nmsgstr "b"\n', "must name a known language"),
        (HEADER.format("zz"), "must name a known language"),
        (HEADER.format("de") + 'msgid "{k} votes"\nmsgstr "{n} Stimmen"\n', "has no placeholder {n}"),
    ],
)
def test_invalid_catalog_is_refused(catalog_path, content, message):
    catalog_path.write_text(content)
    with pytest.raises(kv.InputError, match=f"catalog.po.*{message}"):
        kv.plot_points([[0, 0], [1, 1]], ["a", "b"], language=catalog_path)


def test_unknown_language_lists_the_shipped_ones():
    with pytest.raises(kv.InputError, match=r"en, ru, ar or the path of a \.po file; got 'de'"):
        kv.plot_points([[0, 0], [1, 1]], ["a", "b"], language="de")


def test_extraction_reads_templates_plurals_and_contexts(tmp_path):
    (tmp_path / "module.py").write_text(
        'translate(t"{rate:.0%} " t"of {name}"); translate("class", context="legend"); translate(LABELS[0])\n'
        'translate_plural("one vote", t"{count} votes", count)'
    )
    assert [(message.id, message.context) for message in extract_messages(tmp_path) if message.id] == [
        ("{rate} of {name}", None),
        ("class", "legend"),
        (("one vote", "{count} votes"), None),
    ]


@pytest.mark.parametrize(
    "argument", ['f"{k} votes"', 't"{model.k} votes"', '"a" if k else "b"', '"a" + name']
)
def test_extraction_refuses_a_message_that_no_catalog_could_match(tmp_path, argument):
    (tmp_path / "module.py").write_text(f"translate({argument})")
    with pytest.raises(ValueError, match=r"module\.py:1"):
        extract_messages(tmp_path)
