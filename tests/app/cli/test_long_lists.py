import sys

from camayoc._app.cli import decisions


def test_only_a_terminal_gets_a_long_list_cut_and_it_says_so(memory, monkeypatch, capsys):
    for choice in ("Tabs", "Spaces", "Braces"):
        memory.decisions.decide(choice, provenance="declared")
    monkeypatch.setattr(decisions, "_ON_A_TERMINAL", 2)

    def listed(**options):
        decisions.decisions(store=memory.path, **options)
        out, err = capsys.readouterr()
        return "Spaces" in out, "Braces" in out, "the first 2" in err

    assert listed() == (True, True, False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert listed() == (True, False, True)
    assert listed(limit=3) == listed(as_json=True) == (True, True, False)
