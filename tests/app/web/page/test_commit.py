from tests.knowledge.questions.test_auditing import commit


def test_the_page_shows_the_commit_of_each_write_and_runs_an_auditors_question(memory, agent, project, tab):
    first = commit(project)
    memory.facts.add("api.port", "8080", provenance="declared")
    second = commit(project)
    agent.facts.add("api.port", "7070", provenance="inferred")
    tab.open("record", ref="api.port")
    tab.shows(f"written at commit {first[:12]}")
    tab.become_owner()
    tab.open("timeline")
    tab.shows(f"written at commit {first[:12]}", f"written at commit {second[:12]}")
    tab.open("sparql", name="disputed")
    tab.press("Run")
    tab.shows("api.port: 8080", first, "api.port: 7070", second)
