import random
import subprocess
import sys

import pytest

MARKDOWN = """# 7. Use queues

Status: Supersedes [Poll](0003-poll.md)

Date: 2024-03-05

## Options

- Queues
- Polling

## Decision

We use **queues** through `job_queue`,
as [the guide](https://example.org/a_b_c) says. ~~Not this.~~

- One
  - Two

```
Status: rejected
```
"""
RST = """=============
7. Use queues
=============

:Status: Supersedes :doc:`Poll <0003-poll>`
:Date: 2024-03-05

.. contents::

Options
-------

* Queues
* Polling

Decision
--------

We use **queues** through :class:`~job_queue`,
as `the guide`_ says. :strike:`Not this.`

.. _the guide: https://example.org/a_b_c

- One

  - Two

.. code-block:: yaml
   :emphasize-lines: 1

   Status: rejected

.. Status: rejected
"""
ASCIIDOC = """= 7. Use queues
:status: Supersedes xref:0003-poll.adoc[Poll]
:revdate: 2024-03-05
:toc: left
:thing: queues

[[options]]
== Options

. Queues
. Polling

== Decision

We use *{thing}* through `job_queue`,
// Status: rejected
as https://example.org/a_b_c[the guide] says. [.line-through]#Not this.#

* One
** Two

[source,yaml]
----
Status: rejected

== Decision
----
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(("suffix", "text"), [("md", MARKDOWN), ("rst", RST), ("adoc", ASCIIDOC)])
def test_every_markup_gives_the_same_record(read, suffix, text, saved):
    found = read({f"0007-q.{suffix}": saved(text), f"0003-poll.{suffix}": "Decision: Poll."})
    old, new = found.adrs
    assert (new.title, new.date, new.over) == ("Use queues", "2024-03-05", ("Polling",))
    assert new.chose == "We use queues through job_queue, as the guide says.\n\n- One\n  - Two"
    assert (new.supersedes, old.status) == ((old.path,), "superseded")
    assert not [why for path, why in found.warnings if path == new.path and "status" not in why]


@pytest.mark.parametrize(
    ("suffix", "header"),
    [
        ("rst", "Status\n  Rejected"),
        ("rst", ".. list-table::\n\n   * - Status\n     - Rejected"),
        ("rst", "+--------+----------+\n| Status | Rejected |\n+--------+----------+"),
        ("rst", ".. note::\n\n   Status: Rejected"),
        ("rst", ".. seealso:: Status: Rejected"),
        ("rst", "Status: |now|\n\n.. |now| replace:: Rejected"),
        ("rst", ".. image:: https://example.org/badge/status-rejected-red"),
        ("adoc", "Status:: Rejected"),
        ("adoc", "*Status:* [line-through]#Accepted# Rejected"),
        ("adoc", ".Status\nRejected"),
        ("adoc", "NOTE: Status: Rejected"),
        ("adoc", '[cols="1h,3"]\n|===\n|Date\n|2024-03-05\n\n|Status\na|Rejected\n|==='),
        ("adoc", "|===\n|Date |Status\n\n|2024-03-05\n|Rejected\n|==="),
        ("adoc", "////\nStatus: Accepted\n////\n:page-status: rejected"),
        ("adoc", "Status\n------\n\nRejected"),
        ("adoc", "image:https://example.org/badge/status-rejected-red[]"),
    ],
)
def test_where_a_status_may_stand(one, suffix, header):
    adr = one(f"Use queues\n==========\n\n{header}\n", f"0007-q.{suffix}")
    assert (adr.title, adr.status) == ("Use queues", "rejected")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("rst", ".. include:: {}"),
        ("rst", ".. csv-table::\n   :file: {}"),
        ("adoc", "include::{}[]"),
    ],
)
def test_no_other_file_is_read_and_nothing_is_printed(read, tmp_path, capfd, suffix, text):
    files = {
        "other.txt": "Hidden words",
        f"1-a.{suffix}": "Title\n=====\n\n" + text.format(tmp_path / "other.txt"),
    }
    [adr] = read(files).adrs
    assert "Hidden" not in adr.text + adr.chose
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("suffix", "text", "warning"),
    [
        ("rst", ".. include:: status.txt", "includes another file"),
        ("rst", "+---+---+\n| Status | Rejected |\n+---+", "is not valid"),
        ("adoc", "include::status.txt[]", "includes another file"),
        ("adoc", "----\nStatus: Rejected", "never closed"),
        ("adoc", "ifdef::old[]\nStatus: Rejected\nendif::[]", "condition"),
    ],
)
def test_what_may_be_lost_is_reported(read, suffix, text, warning):
    assert any(warning in why for _, why in read({f"1-a.{suffix}": f"Title\n=====\n\n{text}\n"}).warnings)


def test_a_heading_at_a_wrong_level_still_ends_a_section(one):
    text = (
        "Title\n=====\n\nContext\n-------\n\nDetail\n~~~~~~\n\nMore\n====\n\nDecision\n~~~~~~~~\n\nQueue.\n"
    )
    assert one(text, "1-a.rst").chose == "Queue."


@pytest.mark.parametrize(
    "text", ["*a " * 20_000, "a-" * 5_000, "a\n\n" * 70_000, "- " * 1_000 + "a"], ids=range(4)
)
def test_costly_rst_is_refused_alone(read, text):
    found = read({"1-a.rst": text, "2-b.rst": RST})
    assert [adr.title for adr in found.adrs] == ["Use queues"]
    assert [path.name for path in found.unreadable] == ["1-a.rst"]


@pytest.mark.parametrize(("suffix", "text"), [("rst", RST), ("adoc", ASCIIDOC)], ids=["rst", "adoc"])
def test_scrambled_markup_is_read_or_skipped(read, suffix, text):
    chance, lines = random.Random(7), [*text.split("\n"), "|===", "+--+", "| a |", "  ", "+", "====", "::"]
    found = read({f"{n}-a.{suffix}": "\n".join(chance.choices(lines, k=25)) for n in range(1, 31)})
    assert len(found.adrs) + len(found.skipped) == 30


def test_markdown_alone_does_not_load_docutils(tmp_path):
    (tmp_path / "1-a.md").write_text(MARKDOWN)
    code = (
        "import pathlib, sys; from camayoc._formats.adr import read_folder;"
        "assert read_folder(pathlib.Path(sys.argv[1])).adrs and 'docutils' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
