"""A program that uses the library keeps its loggers, its warnings and other libraries' settings."""

import logging
import os
import threading
import warnings
from importlib import import_module

import pytest
import rdflib
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, progress_bar_states

from camayoc import RefusedError
from camayoc._base.errors import silenced
from camayoc._model.vocabulary import SH
from camayoc._store.search.model import _quiet_unless_watched
from camayoc._store.shacl import engines

LOGGERS = ("", "rdflib", "rdflib.term", "pyshacl-validate", "huggingface_hub")


def state():
    loggers = map(logging.getLogger, LOGGERS)
    return {
        "loggers": [(each.level, each.disabled, each.handlers[:], each.filters[:]) for each in loggers],
        "warnings": warnings.filters[:],
        "rdflib": (rdflib.NORMALIZE_LITERALS, dict(rdflib.term._toPythonMapping)),
        "bars": dict(progress_bar_states),
        "environment": dict(os.environ),
    }


@pytest.fixture
def host(monkeypatch):
    """Choices that differ from each library's defaults."""
    # What a library does to its own logger when it is imported is not ours.
    import_module("pyshacl")
    import_module("huggingface_hub.file_download")

    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    monkeypatch.setattr(logging.getLogger("pyshacl-validate"), "handlers", [logging.NullHandler()])
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "level", logging.NOTSET)
    monkeypatch.setitem(progress_bar_states, "host", True)


def test_using_a_store_changes_nothing(host, memory):
    before = state()
    assert memory.prove()["verdict"] == "proven"
    with pytest.raises(RefusedError):
        memory.write("<urn:a> a cam:Decision .")
    memory.query("SELECT * { ?s ?p ?o } LIMIT 1")
    assert state() == before


def test_a_bad_literal_is_logged_for_the_host_and_not_for_us(caplog):
    shapes = f"<urn:s> <{SH}targetNode> <urn:a> .\n"
    assert engines.reference(shapes)(f'<urn:a> <urn:p> "x"^^<{rdflib.XSD.integer}> .\n') == []
    assert not caplog.records
    rdflib.Literal("x", datatype=rdflib.XSD.integer)
    assert [record.name for record in caplog.records] == ["rdflib.term"]


def test_a_quiet_download_changes_nothing(host):
    before = state()
    with _quiet_unless_watched():
        assert are_progress_bars_disabled("host")
    assert state() == before


def test_other_threads_are_heard(caplog, recwarn):
    def speak(text):
        logging.getLogger("rdflib.term").warning(text)
        warnings.warn(text, stacklevel=1)

    with silenced("rdflib.term"):
        speak("ours")
        other = threading.Thread(target=speak, args=["theirs"])
        other.start()
        other.join()
    assert caplog.messages == [str(each.message) for each in recwarn] == ["theirs"]


def test_blocks_that_overlap_leave_nothing_behind():
    before = state()
    first, second = silenced("rdflib.term"), silenced("rdflib.term")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert state() == before
