import os
import subprocess
import sys

import pytest

from camayoc._base import limits
from camayoc._base.errors import RefusedError
from camayoc._knowledge.facts.sources import read, source_from_json


def test_a_bom_and_crlf_change_only_the_digest(store, source, project):
    (project / "a.md").write_bytes(b"# Owner\nryu\n")
    (project / "b.md").write_bytes(b"\xef\xbb\xbf# Owner\r\nryu\r\n")
    clean, saved = (read(source(name), store, "") for name in ("a.md", "b.md"))
    assert clean[:2] == saved[:2] == ("# Owner\nryu\n", "working")
    assert clean.digest != saved.digest


def test_a_named_root_is_read_while_it_is_configured(store, source, configure, failure, tmp_path):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/a.md").write_text("ryu")
    configure('[sources.wiki]\nrepo = "../../wiki"')
    page = source("wiki:a.md")
    assert read(page, store, "").text == "ryu"
    configure("")
    assert "No root is named" in failure(page)


@pytest.mark.parametrize(
    ("root", "path"),
    [
        ("project", "../home/.gitconfig"),
        ("project", "{home}/.gitconfig"),
        ("project", "out/.gitconfig"),
        ("store", "../a.md"),
        ("store", "ledger.sqlite"),
        ("store", "index/graph/LOG"),
        ("project", ".camayoc/ledger.sqlite-wal"),
        ("project", "ledger-link"),
        ("project", "looped"),
    ],
)
def test_a_closed_path_is_refused_when_bound_and_when_read(store, source, failure, project, root, path):
    home = project.parent / "home"
    (project / "out").symlink_to(home)
    (project / "ledger-link").symlink_to(store.directory / "ledger.sqlite")
    (project / "loop").symlink_to("loop")
    (project / "looped").symlink_to("loop/../out/.gitconfig")
    path = path.format(home=home)
    with pytest.raises(RefusedError) as refusal:
        source(f"{root}:{path}")
    assert failure(source_from_json({"kind": "file", "root": root, "path": path})) == refusal.value.message


def test_a_link_is_followed_afresh_at_each_read(store, source, failure, project):
    (project / "a.md").write_text("ryu")
    (project / "link").symlink_to("a.md")
    link = source("link")
    assert read(link, store, "").text == "ryu"
    (project / "link").unlink()
    (project / "link").symlink_to("../home/.gitconfig")
    assert "outside the root" in failure(link)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda file: None, "does not exist"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda file: file.write_text("ryu", encoding="utf-16"), "not UTF-8"),
        (lambda file: file.write_bytes(b"x" * (limits.SOURCE_BYTES + 1)), "larger than the limit"),
    ],
)
def test_what_is_not_a_text_file_errors(source, failure, project, make, reason):
    make(project / "a.md")
    assert reason in failure(source("a.md"))


def test_reading_a_project_file_needs_no_settings_and_no_heavy_module(store, configure, project):
    (project / "a.md").write_text("ryu")
    configure("not toml")
    script = """
import sys, camayoc
store = camayoc.Memory()._store
before = set(sys.modules)
from camayoc._knowledge.facts.sources import parse_source, read
print(read(parse_source("a.md", store)[0], store, "").text)
print({"requests", "subprocess", "tomllib", "tempfile"} & (set(sys.modules) - before))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["ryu", "set()"]
