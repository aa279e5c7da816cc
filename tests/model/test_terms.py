import random

import pytest
import rememberkit
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from camayoc import LimitError, RefusedError, UnreadableError
from camayoc._formats import rdf
from camayoc._model import canonical, terms
from camayoc._model.record import Draft, Record, Writer
from camayoc._model.signing import Signer, to_base64
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import LANG_STRING, XSD

literals = st.one_of(
    st.text().map(Literal),
    st.builds(
        Literal, st.text(), st.sampled_from([XSD + "byte", XSD + "dateTime", "urn:example:type"]), st.just("")
    ),
    st.builds(Literal, st.text(), st.just(LANG_STRING), st.sampled_from(["en", "zh-hant"])),
)
names = st.sampled_from(["urn:example:a", "urn:example:ab"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.lists(literals))
def test_our_spelling_reads_back_the_same_with_either_parser(values):
    triples = {("urn:example:s", "urn:example:p", value) for value in values}
    text = terms.encode(triples)
    assert set(terms.decode(text)) == triples
    assert set(rdf.parse(text, "ntriples")) == triples


@given(st.lists(st.tuples(names, names, literals | names)), names, names)
def test_one_property_reads_the_same_without_decoding_the_rest(triples, iri, predicate):
    # A literal that spells such a line must not pass for one.
    text = terms.encode([*triples, (iri, "urn:example:q", Literal(f"\n<{iri}> <{predicate}> <{iri}> .\n"))])
    wanted = [o for s, p, o in terms.decode(text) if (s, p) == (iri, predicate)]
    assert terms.objects_in(text, iri, predicate) == wanted


@given(json_values | st.floats(allow_nan=False, allow_infinity=False).map(lambda number: {"a": [number]}))
@example({"\U0001f9f6": 1, "\uff5e": 2, "a": [1.0, 1e21, "\x7f\u2028"]})
def test_canonical_json_is_that_of_rfc_8785(value):
    assert canonical.of_any(value) == rfc8785.dumps(value).decode()


@pytest.mark.parametrize("value", [2**53, -(2**53), "\ud800", {1: 2}, float("nan")], ids=ascii)
def test_what_canonical_json_cannot_hold_is_refused(value):
    with pytest.raises(ValueError):
        canonical.of_any({"a": [value]})


@given(st.text(), st.none() | st.text(), st.just({}) | st.fixed_dictionaries({"value": json_values}))
def test_a_signed_record_is_canonical_and_rememberkit_verifies_it(text, scope, value):
    signer = Signer(bytes(32))
    triples = [("urn:example:s", "urn:example:p", Literal(text))]
    draft = Draft("urn:example:s", triples, scope=scope, consent="public", kind="note", **value)
    record = Record.sign(
        draft,
        signer=signer,
        writer=Writer(text, "owner"),
        agent="s",
        time="2026-01-01T00:00:00Z",
        previous="ab" * 32,
    )
    assert record.body.encode() == rfc8785.dumps(record.members)
    assert rememberkit.verify_record(record.as_envelope(), trusted_keys=[to_base64(signer.public_key)])[
        "valid"
    ]
    assert record.previous == "ab" * 32


@pytest.mark.parametrize("seed", range(20))
def test_blank_nodes_get_the_same_labels_in_any_order(seed):
    chance = random.Random(seed)
    nodes, triples = ["urn:example:s"], []
    for number in range(12):
        triples.append((chance.choice(nodes), chance.choice(["urn:p", "urn:q"]), f"_:n{number}"))
        nodes.append(f"_:n{number}")
        triples.append((chance.choice(nodes), "urn:v", Literal(chance.choice("ab"))))
    names = dict(zip(nodes[1:], chance.sample(nodes[1:], 12), strict=True))
    renamed = [(names.get(s, s), p, names.get(o, o)) for s, p, o in chance.sample(triples, len(triples))]
    [one], [other] = rdf.into_drafts(triples), rdf.into_drafts(renamed)
    assert one.ntriples == other.ntriples
    assert len(one.triples) == len(set(triples))


def test_a_long_list_does_not_overflow_the_stack():
    [draft] = rdf.into_drafts(rdf.parse(f"<urn:s> <urn:p> ({' 1' * 3000}) ."))
    assert len(draft.triples) == 6001


@pytest.mark.parametrize(
    "text",
    [
        "[] a cam:Decision .",
        "<urn:a> <urn:p> _:x . <urn:b> <urn:p> _:x .",
        "<urn:a> <urn:p> 1 . _:x <urn:p> _:y . _:y <urn:p> _:x .",
        "<urn:g> { <urn:a> <urn:p> 1 }",
        "<urn:a> <urn:p> <<( <urn:b> <urn:p> 1 )>> .",
        '<urn:a> <urn:p> "x"@en--rtl .',
    ],
)
def test_what_cannot_be_a_record_is_refused(text):
    with pytest.raises(RefusedError):
        rdf.into_drafts(rdf.parse(text))


def test_a_syntax_error_names_the_users_line():
    with pytest.raises(UnreadableError, match="line 2"):
        list(rdf.parse("<urn:a> <urn:p> 1 .\n<urn:a> oops ."))


def test_deep_json_and_multiplying_entities_meet_a_limit():
    with pytest.raises(LimitError):
        list(rdf.parse('{"urn:p":' * 65 + "1" + "}" * 65))
    with pytest.raises(LimitError):
        list(rdf.parse('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r/>'))
    assert list(rdf.parse('{"@id": "urn:a", "urn:p": "' + "[" * 99 + '"}'))
