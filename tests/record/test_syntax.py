import json

import pytest

from camayoc import RefusedError
from camayoc._record import syntax
from camayoc._record.vocabulary import CAM

GOOD = {"@id": "urn:example:d1", "@type": "cam:Decision", "cam:chose": "x", "cam:provenance": "inferred"}


def document(*nodes):
    return json.dumps({"@context": {"cam": CAM, "remark": None}, "@graph": nodes})


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"@id": "d2"}, "d2"),
        ({"@id": "urn:example:d 2"}, "d 2"),
        ({"rationale": "why"}, "rationale"),
        ({"cam:supersedes": {"@id": "d1"}}, "d1"),
        ({"cam:rationale": {"@value": "why", "@language": "en_GB"}}, "en_GB"),
    ],
)
def test_json_ld_loses_nothing_silently(memory, fault, named):
    with pytest.raises(RefusedError, match=named):
        memory.write(document(GOOD, {**GOOD, "@id": "urn:example:d2", **fault}))
    assert memory.status()["records"] == 0


def test_json_ld_reads_as_turtle_does_and_may_leave_a_key_out_on_purpose():
    node = {"@id": "urn:example:d1", "cam:chose": {"@value": "x", "@language": "en-GB"}, "remark": "aside"}
    assert [*syntax.parse(document(node))] == [*syntax.parse('<urn:example:d1> cam:chose "x"@en-GB .')]
