import random
from urllib.parse import quote, quote_plus

import pytest

from airflow_ol_ext.secrets.known_values import KnownValues, bound_values

MANY = [f"other-{number}" for number in range(500)]


@pytest.mark.parametrize("others", [[], MANY])
@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        (["p@ss w/rd"], f"{quote('p@ss w/rd')} {quote_plus('p@ss w/rd')} {quote('p@ss w/rd', safe='')}", "*** *** ***"),
        (["it's"], "it's 'it''s' 'it\\'s'", "*** '***' '***'"),
        (["abcd"], "abcde xabcd abcd a%20abcd a\\nabcd", "abcde xabcd *** a%20*** a\\n***"),
        (["abcd", "abcd-ef"], "abcd-efg abcd-ef", "***-efg ***"),
        (["abcd-efgh", "efgh-ijkl"], "abcd-efgh-ijkl", "***"),
        (["x" * 300, "x" * 200 + "y"], f"a{'x' * 300}b {'x' * 200}y {'x' * 199}", f"a***b *** {'x' * 199}"),
        (["abc", "\ud800abc"], "abc \ud800abc", "abc ***"),
    ],
)
def test_a_value_is_hidden_in_each_spelling(values, others, text, expected):
    assert KnownValues([*values, *others]).hide(text) == expected


def test_every_occurrence_of_many_values_is_covered():
    chance = random.Random(1)
    values = ["".join(chance.choices("ab", k=chance.randrange(12, 20))) for _ in range(300)]
    text = "".join(chance.choices("ab", k=3000))
    covered = {at for span in KnownValues(values).spans(text) for at in range(span.start, span.end)}
    starts = [(start, value) for value in values for start in range(len(text)) if text.startswith(value, start)]
    assert covered == {at for start, value in starts for at in range(start, start + len(value))}


def test_the_values_of_a_repr_are_found():
    assert set(bound_values(repr([("ada", 1234, "it's\n")]))) >= {"ada", "1234", "it's\n"}
