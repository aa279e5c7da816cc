import pytest

from camayoc import UnreadableError
from camayoc._base.settings import Settings


def test_a_key_has_its_value_or_else_its_default(tmp_path):
    file = tmp_path / "camayoc.toml"
    file.write_text('[budget]\nepsilon = 1\nper_tick = "2"\n[sources."a.b"]\nrepo = "x"\n')
    settings = Settings(file)
    assert (settings.get("budget", "epsilon"), settings.get("budget", "concurrency")) == (1.0, 1)
    assert [settings.get("sources", "a.b", key) for key in ("repo", "vcs")] == ["x", "git"]
    assert list(settings.table("sources")) == ["a.b"]
    with pytest.raises(UnreadableError, match="per_tick must be a whole number"):
        settings.get("budget", "per_tick")


def test_reading_an_undeclared_key_is_a_fault_even_if_it_is_set(tmp_path):
    file = tmp_path / "camayoc.toml"
    file.write_text("[budget]\nother = 1\n[other]\n")
    with pytest.raises(KeyError):
        Settings(file).get("budget", "other")
    with pytest.raises(KeyError):
        Settings(file).table("other")
