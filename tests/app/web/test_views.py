"""What the page's routes give a reader, without a browser."""

TAG = 'cam:provenance "declared" ; cam:declaredBy "ryu"'


def test_an_edited_query_does_not_open_the_history_to_a_reader(server, memory):
    name = next(
        q["name"] for q in memory.ask() if q["history"] and not any(p["required"] for p in q["params"])
    )
    asked = {"name": name, "params": {}, "sparql": "ASK { ?tx a prov:Activity }"}
    assert server.post("/api/page/ask", "reader", json=asked).status_code == 403
    assert server.post("/api/page/ask", "owner", json=asked).json()["boolean"] is True


def test_neighbours_say_nothing_of_what_was_forgotten(server, memory):
    memory.write(f"""
        <urn:a> a cam:WorkItem ; cam:about <urn:b> ; {TAG} .
        <urn:b> a cam:WorkItem ; rdfs:label "the hidden plan" ; cam:about <urn:a> ; {TAG} .""")
    around = server.get("/api/page/neighbours?ref=urn:a").json()
    assert [node["text"] for node in around["incoming"] + around["outgoing"]] == ["the hidden plan"] * 2
    memory.forget("urn:b")
    assert "hidden plan" not in server.get("/api/page/neighbours?ref=urn:a").text
    assert server.get("/api/page/neighbours?ref=urn:b").status_code == 404


def test_a_hub_shows_some_neighbours_and_says_so(server, memory):
    memory.write("".join(f"<urn:n{n}> a cam:WorkItem ; cam:about <urn:n0> ; {TAG} ." for n in range(40)))
    around = server.get("/api/page/neighbours?ref=urn:n0").json()
    assert (len(around["incoming"]), around["outgoing"], around["cut"]) == (30, [], True)


def test_pages_of_real_decisions_hold_each_once(server, memory, shared_data):
    memory.decisions.import_adr(shared_data / "adr" / "govuk-aws")
    pages = [server.get(f"/api/page/decisions?group=all&offset={n}").json() for n in (0, 20, 40)]
    shown = [decision for page in pages for decision in page["decisions"]]
    assert sorted(d["iri"] for d in shown) == sorted(d["iri"] for d in memory.decisions.list(all=True))
    assert pages[0]["counts"]["in-force"] == len(memory.decisions.list())
    assert server.get("/api/page/decisions?offset=-1").status_code == 400
