import subprocess
import sys

import pytest

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.predicates import always_passes, ignores_claim, validate


@pytest.mark.parametrize(
    "predicate",
    [
        *("", "Equals", "exists:x", "matches", "matches:(", "matches:(?=a)", r"matches:(a)\1", "num:>"),
        *("num:!=:1", "num:>:NaN", "ptr", "ptr:owner", "ptr:/a~", "ptr:/a:equal", "ptr:/a:", "ptr:/a:num:x"),
    ],
)
def test_a_bad_predicate_is_refused(predicate):
    with pytest.raises(UsageError):
        validate("", predicate)


@pytest.mark.parametrize("prefix", ["", "ptr:/a:b:"])
@pytest.mark.parametrize(
    ("predicate", "ignores", "passes"),
    [
        *((spec, False, False) for spec in ["equals", "contains"]),
        *((spec, True, False) for spec in ["exists", "equals:a", "matches:^$", r"matches:\w", "num:>:0"]),
        *(
            (spec, True, True)
            for spec in ["contains:", "matches:.*", "matches:.+", "matches:a|", "num:<:inf"]
        ),
    ],
)
def test_a_spec_shows_whether_it_tests_the_claim(prefix, predicate, ignores, passes):
    assert (ignores_claim(prefix + predicate), always_passes(prefix + predicate)) == (ignores, passes)


def test_importing_loads_no_parser():
    code = "import sys, camayoc._knowledge.facts.predicates; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"re2", "yaml", "markdown_it", "tree_sitter"} & set(loaded.split())
