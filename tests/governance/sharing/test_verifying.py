import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camayoc import verify_pack, verify_record

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture
def shared(person):
    ann = person("ann")
    ann.decisions.decide("one", provenance="declared")
    ann.forget(ann.decisions.decide("two", provenance="declared")["iri"])
    return ann.packs.share(), ann.public_key


def test_every_vector_gets_its_verdict(shared_data):
    folder = shared_data / "rememberkit"
    vectors = json.loads((folder / "index.json").read_text())["vectors"]
    assert len(vectors) == 47
    for vector in vectors:
        verify = verify_pack if vector["call"] == "verify_pack" else verify_record
        verdict = verify(json.loads((folder / vector["file"]).read_text()), vector["trusted_keys"])
        if vector["group"] == "gap":
            assert not verdict["valid"] or verdict["warnings"], vector["file"]
        else:
            assert verdict["valid"] == vector["verdict"]["valid"], vector["file"]
            assert verdict.get("broken_at") == vector["verdict"].get("broken_at"), vector["file"]


def test_nothing_is_valid_without_a_pinned_key(shared):
    pack, key = shared
    assert verify_pack(pack, (each for each in [key]))["complete"]
    for keys in (None, [], 5, "not a key", [bytes(32)]):
        assert not verify_pack(pack, keys)["valid"]
        assert not verify_record(pack["records"][0], keys)["valid"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda pack: pack["records"].pop(),
        lambda pack: pack["records"].clear(),
        lambda pack: pack["records"].append(pack["records"][0]),
        lambda pack: pack["records"].append(pack["manifest"]),
        lambda pack: pack.update(agent="another"),
        lambda pack: pack.update(subject="another"),
        lambda pack: pack.update(verified=True),
        lambda pack: pack.update(manifest=pack["records"][0]),
        lambda pack: pack["manifest"]["content"].update(sequence=99),
    ],
)
def test_a_pack_that_was_altered_fails(shared, spoil):
    pack, key = shared
    spoil(pack)
    assert not verify_pack(pack, key)["valid"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(anything, st.randoms(use_true_random=False))
def test_no_json_anywhere_in_a_pack_raises_or_passes(shared, value, chance):
    original, key = shared
    assert not verify_record(value, key)["valid"]
    assert not verify_pack(value, key)["complete"]
    pack = holder = copy.deepcopy(original)
    while True:
        place = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[place] and isinstance(holder[place], dict | list) and chance.random() < 0.8):
            break
        holder = holder[place]
    holder[place] = value
    assert pack == original or not verify_pack(pack, key)["valid"]


def test_the_command_needs_no_store_and_exits_4(shared, cli, project):
    pack, key = shared
    text = json.dumps(pack, indent=1)
    (project / "pack.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert cli("pack", "verify", "pack.json", "--trust", key).status == 0
    assert cli("pack", "verify", "-", "--trust", key, input=json.dumps(pack["records"][0])).status == 0
    for bad in (text.replace('"kind"', '"kind": "x", "kind"', 1), "[" * 5000, "not json"):
        run = cli("pack", "verify", "-", "--trust", key, "--json", input=bad)
        assert (run.status, run.json["valid"]) == (4, False)
    assert cli("pack", "verify", "pack.json").status == 2
