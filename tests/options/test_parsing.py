"""Values as people type them."""

from fractions import Fraction

import pytest

from streamsal import UsageError
from streamsal.options.parsing import parse_ratio, parse_seconds, parse_size


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_seconds, "1:30", 90),
        (parse_seconds, "2:01:00.5", 7260.5),
        (parse_ratio, "2.39:1", Fraction(239, 100)),
        (parse_ratio, "30000/1001", Fraction(30000, 1001)),
        (parse_size, "1280×720", (1280, 720)),
    ],
)
def test_values(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize("parse", [parse_seconds, parse_ratio, parse_size])
@pytest.mark.parametrize("text", ["", "-1", "nan", "1:2:3:4", "0x0"])
def test_what_is_none_of_them(parse, text):
    with pytest.raises(UsageError):
        parse(text)
