from catalogue_page import COMMAND, PAGE, page


def test_the_documented_catalogue_is_the_registry():
    assert PAGE.read_text(encoding="utf-8") == page(), f"{PAGE.name} is out of date. Run: {COMMAND}"
