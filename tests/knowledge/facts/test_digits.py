"""A number keeps its digits by every route."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._agents.tools import TOOLS
from camayoc._app.web.errors import as_json
from camayoc._base.strict_json import compact, parse_json

PI = "3.14159265358979323846"


@settings(max_examples=100, derandomize=True)
@given(st.from_regex(r"-?[1-9][0-9]{0,25}(\.[0-9]{1,30})?(e-?[0-9]{1,2})?", fullmatch=True))
def test_any_number_is_written_back_as_the_same_number(number):
    written = compact(parse_json(f'{{"a": [{number}, "{number}"]}}', "It"))
    assert json.loads(written, parse_float=Decimal) == {"a": [Decimal(number), number]}


@pytest.mark.parametrize("number", ["12345678901234567891", PI])
def test_a_fact_keeps_its_digits(memory, cli, number):
    cli("add", "a.number", "--value-file", "-", "--provenance", "declared", input=number)
    assert f'"value": {number},' in cli("recall", "a.number", "--json").out
    reply = TOOLS["recall"].call(memory, {"key": "a.number"})
    assert reply["value_text"] == number and f'"value":{number},'.encode() in as_json(reply).body
    assert number in str(memory.query("SELECT ?value { ?fact cam:value ?value }").as_json())


def test_a_long_decimal_is_checked_to_its_last_digit(memory, project):
    memory.facts.add("circle.pi", parse_json(PI, "It"), provenance="declared")
    (project / "pi.txt").write_text(PI)
    memory.facts.ground("circle.pi", source="pi.txt", predicate="equals")
    assert memory.facts.recall("circle.pi")["usable"]
    (project / "pi.txt").write_text(PI[:-1] + "7")
    assert not memory.facts.recall("circle.pi")["usable"]
