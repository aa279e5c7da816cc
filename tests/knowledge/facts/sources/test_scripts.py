import json

import pytest

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.sources import generator_source, read, source_from_json, with_rights

pytest.importorskip("deno")
pytestmark = pytest.mark.on_disk

KB = '[sources.kb]\nhandler = "kb.ts"\n'


@pytest.fixture
def generator(store, project):
    def make(text, **rights):
        (project / "owner.ts").write_bytes(text.encode())
        return with_rights(generator_source("owner.ts", store), **rights)

    return make


@pytest.fixture
def handler(store, configure):
    def install(body, rights=""):
        (store.directory / "kb.ts").write_text(
            f"export default {{ async fetch(reference, env) {{ {body} }} }}"
        )
        configure(KB + rights)

    return install


def test_a_generator_is_a_copy_that_sees_the_claim(store, generator, project):
    script = generator(
        "\ufeff#!/usr/bin/env deno\r\n"
        'const names: string[] = ["KEN_VALUE", "CAMAYOC_VALUE"];\r\n'
        "if (import.meta.main) for (const name of names) console.log(Deno.env.get(name));"
    )
    (project / "owner.ts").unlink()
    claim = '"`${é}%s' * 20_000
    saved = source_from_json(json.loads(json.dumps(script.as_json())))
    assert read(saved, store, claim).text == f"{claim}\n{claim}\n"
    assert (saved, saved.sees_claim, saved.noisy) == (script, True, False)


def test_text_and_rights_change_the_hash_but_not_the_identity(generator, failure):
    versions = [generator("1"), generator("2"), generator("1", net=["a.test", "b.test"])]
    assert len({script.label for script in versions}) == 3
    assert len({script.identity for script in versions}) == 1
    assert generator("1", net=["b.test", "a.test"]) == versions[2]
    assert "changed since" in failure(source_from_json({**versions[0].as_json(), "env": ["HOME"]}))


@pytest.mark.parametrize("rights", [{"net": [""]}, {"net": ["a,b"]}, {"read": [""]}, {"env": ["*"]}])
def test_a_right_names_one_thing(generator, rights):
    with pytest.raises(UsageError):
        generator("1", **rights)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ('console.log(Deno.readTextFileSync("a.json"))', "read"),
        ('import a from "FILE" with { type: "json" }; console.log(a)', "read"),
        ('console.log(Deno.env.get("OWNER"))', "env"),
        ('console.log(await (await fetch("URL")).text())', "net"),
    ],
)
def test_a_script_has_a_right_only_once_granted(
    store, generator, failure, serve, project, monkeypatch, text, right
):
    server = serve(lambda page: page.send(b"zangief"))
    (project / "a.json").write_text('"zangief"')
    monkeypatch.setenv("OWNER", "zangief")
    text = text.replace("FILE", (project / "a.json").as_uri()).replace("URL", server.url)
    reason = failure(generator(text))
    assert f"Requires {right} access" in reason
    assert "--allow" not in reason
    granted = {"read": ["a.json"], "env": ["OWNER"], "net": [server.host]}[right]
    assert "zangief" in read(generator(text, **{right: granted}), store, "").text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('import "URL/a.js"', "Requires import access"),
        ('Deno.writeTextFileSync("b", "")', "Requires write access"),
        ('new Deno.Command("/bin/echo").outputSync()', "Requires run access"),
        ('Deno.readFileSync(".camayoc/ledger.sqlite")', "Requires read access"),
        ('console.log("ryu"); throw new Error("boom")', "boom"),
    ],
)
def test_what_no_right_allows(generator, failure, serve, text, reason):
    server = serve(lambda page: page.send(b"", Content_Type="text/javascript"))
    script = generator(text.replace("URL", server.url), read=["."], net=[server.host])
    assert reason in failure(script)
    assert not server.asked


def test_the_projects_deno_config_plays_no_part(store, generator, project):
    (project / "deno.json").write_text("not json")
    (project / "package.json").write_text("not json")
    script = generator('console.log([...Deno.readDirSync(".")].length)', read=["."])
    assert read(script, store, "").text == "4\n"


def test_a_script_that_spins_is_inconclusive(generator, configure, failure):
    configure('[sandbox]\ntimeout = "1s"')
    assert "did not finish" in failure(generator("for (;;);"), "inconclusive")


def test_the_repository_cannot_choose_the_sandbox(generator, configure, failure, project):
    configure(f'[sandbox]\nruntime = "{project}/deno"')
    assert "sandbox.runtime" in failure(generator("1"))


def test_a_handler_gets_its_reference_and_variables(store, source, handler, monkeypatch):
    monkeypatch.setenv("KB_TOKEN", "t")
    handler('console.log("noise"); return [reference, env, Deno.env.get("KEN_REV")]', 'env = ["KB_TOKEN"]')
    page = source("kb:team/Release@7#owner")
    assert json.loads(read(page, store, "").text) == ["team/Release", {"KB_TOKEN": "t"}, "7"]
    assert source_from_json(page.as_json()) == page


def test_a_handler_must_return_something(store, source, handler, failure):
    handler('if (reference == "long") return "é".repeat(500000)')
    assert read(source("kb:long"), store, "").text == "é" * 500_000
    assert "returned nothing" in failure(source("kb:other"))


def test_a_handler_that_changed_does_not_run(source, handler, configure, failure):
    handler('return "ryu"')
    page = source("kb:Release")
    handler('return "ken"')
    assert "changed since" in failure(page)
    handler('return "ryu"', 'net = ["kb.test"]')
    assert "changed since" in failure(page)
    assert (source("kb:Release").identity, source("kb:Release").noisy) == (page.identity, True)
    configure("")
    assert "no longer" in failure(page)


@pytest.mark.parametrize("path", ["out", "away/secret", "alias/out", "own/ledger.sqlite", "chain"])
def test_a_link_does_not_widen_a_right(store, generator, failure, project, tmp_path_factory, path):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "secret").write_text("zangief")
    (project / "sub").mkdir()
    secret = outside / "secret"
    links = {
        "out": secret,
        "away": outside,
        "sub/out": secret,
        "alias": "sub",
        "own": ".camayoc",
        "chain": "out",
    }
    for name, target in links.items():
        (project / name).symlink_to(target)
    assert "Requires read access" in failure(generator(f'Deno.readFileSync("{path}")', read=["."]))


def test_a_link_within_a_right_is_followed(store, generator, project):
    (project / "v2").mkdir()
    (project / "v2" / "owner").write_text("ryu")
    (project / "current").symlink_to("v2")
    (project / "broken").symlink_to("/no/such/file")
    script = generator(
        '[...Deno.readDirSync(".")]; console.log(Deno.readTextFileSync("current/owner"))', read=["."]
    )
    assert read(script, store, "").text == "ryu\n"


def test_a_granted_path_that_becomes_a_link_out_is_refused(generator, failure, project, tmp_path_factory):
    script = generator("1", read=["config"])
    (project / "config").symlink_to(tmp_path_factory.mktemp("outside"))
    assert "leaves the project" in failure(script)
