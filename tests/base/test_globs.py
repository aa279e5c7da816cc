import itertools
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._base.globs import Globs, escape, is_valid, under

NAMES = ["a", "b", "a.c", "ab.c"]
PATHS = ["/".join(parts) for depth in (1, 2, 3) for parts in itertools.product(NAMES, repeat=depth)]
GLOBS = [
    "a",
    "/a",
    "a/",
    "a/b",
    "a/**",
    "a/**/*",
    "**/a/b",
    "**/b/**",
    "*.c",
    "/*.c",
    "a/*.c",
    "a/**/*.c",
    "a/*",
    "a/**/b",
    "?.c",
    "[!a]",
    "a*",
    "*/",
    "**",
]


@pytest.mark.parametrize("folder", ["", "b"])
def test_globs_match_what_git_does(tmp_path, folder):
    """Each glob has a folder of its own, so that git is asked once."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for number, glob in enumerate(GLOBS):
        (tmp_path / str(number) / folder).mkdir(parents=True)
        (tmp_path / str(number) / folder / ".gitignore").write_text(glob)
    asked = [(number, path) for number in range(len(GLOBS)) for path in PATHS if path != folder]
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "--stdin"]
    lines = "\n".join(f"{number}/{path}" for number, path in asked)
    ignored = subprocess.run(command, cwd=tmp_path, input=lines.encode(), capture_output=True, check=True)
    ours = [f"{n}/{path}" for n, path in asked if Globs(under(folder, GLOBS[n])).matches(path)]
    assert ours == ignored.stdout.decode().split()


@pytest.mark.parametrize(
    ("patterns", "covered", "other"),
    [
        (["*.{c,h{,pp}}"], "a/b.hpp", "a/b.cpp"),
        (["{a,b/c}/**"], "b/c/d", "x/a/d"),
        (["{a}"], "{a}", "a"),
        (["./a"], "a/b", "b/a"),
        (["a/**"], "a/", "ab/"),
        (["a/"], "b/a/", "b/a"),
        (["a/**", "!*.md"], "a/b.c", "a/b.md"),
        (["!*.md", "a/**"], "a/b.md", "b.md"),
        (["?.c"], "é.c", "\udcff\udcff.c"),
    ],
)
def test_matching(patterns, covered, other):
    assert Globs(patterns).matches(covered)
    assert not Globs(patterns).matches(other)


def test_no_globs_match_nothing():
    assert not Globs([]).matches("a")


@pytest.mark.parametrize("glob", ["", "!", "[a", "[z-a]", "a\\", "{a,b}" * 40, "a" * 5_000])
def test_a_bad_glob_matches_nothing(glob, capfd):
    assert not is_valid(glob)
    assert not Globs([glob]).matches("a")
    assert capfd.readouterr().err == ""


def test_no_glob_backtracks():
    assert not Globs(["*a" * 50 + "*b", "**/a/" * 50 + "b"]).matches("a" * 200 + "/a" * 200)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("a[]{},*?!#\\ é-", min_size=1, max_size=8))
def test_an_escaped_path_matches_only_itself(name):
    globs = Globs([escape(name)])
    assert globs.matches(name)
    assert not any(map(globs.matches, [f"x/{name}", f"{name}x", "x"]))
    assert Globs(under(name, "?.c")).matches(f"{name}/x/y.c")


def test_usual_globs_load_no_library():
    code = (
        "import sys; from camayoc._base.globs import Globs;"
        "Globs(['a/**', '/a/b', 'b', '*.{c,h}', 'a/**/*.c', '**/t/**']).matches('x');"
        "sys.exit('pathspec' in sys.modules or 're2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
