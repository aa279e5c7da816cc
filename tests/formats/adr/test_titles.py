import pytest


@pytest.mark.parametrize(
    "heading",
    [
        *["3. Use queues", "0007 Use queues", "7 - Use queues", "7 Use queues", "ADR 007: Use queues"],
        *[
            "[ADR-7] Use queues",
            "ADR007: [superseded] Use queues",
            "ADR #7 — Use `queues`",
            "ADR: Use queues",
        ],
        *["Acme Platform: DR-12: Use queues", "Acme - ACME-ADR-Ops-0007 - Use queues", "RFC-7: Use queues"],
        *["Architecture Decision Record: Use queues", "2021-03-04 Use queues", "ADR-XXXX: Use queues"],
        *[
            "Acme - Architecture Decision Record - Use queues",
            "**Use queues** {#queues}",
            "Title: Use queues",
        ],
        *["Acme Platform: Decision Record: Use queues", "📬 ADR-007: Use queues", "⚙️ 7. Use queues"],
    ],
)
def test_boilerplate_goes(one, heading):
    assert one(f"# {heading}\n\nX", "0007-x.md").title == "Use queues"


@pytest.mark.parametrize(
    "title",
    [
        *["3 replicas a zone", "12-factor apps", "2FA for all", "S3: keep versions", "UTF-8 everywhere"],
        *[
            "RFC 7807: problem details",
            "Python 3.12 only",
            "Frontend: use React",
            "ADR tooling",
            "2.0 release",
        ],
        *["Record 5 metrics", "CIDR 16 blocks", "5G: not yet", "HDR10 support", "Status: how we report it"],
    ],
)
def test_what_only_looks_like_it_stays(one, title):
    assert one(f"# {title}\n\nX").title == title


def test_a_project_name_is_learned_from_the_folder(read):
    files = {
        "1-a.md": "# Acme - ADR-1 - Use queues",
        "2-b.md": "# Acme - Shard",
        "3-c.md": "# Web - Use React",
    }
    assert [adr.title for adr in read(files).adrs] == ["Use queues", "Shard", "Web - Use React"]


@pytest.mark.parametrize(
    "heading",
    ["[short title of solved problem]", "Title", "ADR 7", "Acme - Architecture Decision Record template"],
)
def test_a_title_left_from_the_template_gives_way_to_the_name(read, heading):
    collection = read({"ADR-0007-use_queues.md": f"# {heading}\n\n## Decision\n\nX"})
    assert collection.adrs[0].title == "Use queues"
    assert "no title" in collection.warnings[0][1]


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Other\n---\n<!-- # Another -->\n# Use queues",
        "---\ntitle: Use queues\n---\n# Context\n\nX\n\n# Decision\n\nY",
        "## Use queues\n\n### Decision\n\nX",
        "# ![logo](logo.svg) Acme\n\n# 7. Use queues\n\n## Decision\n\nX",
        "# Acme's handbook\n\n## ADR-7: Use queues\n\n### Decision\n\nX",
        "# Use queues\n\n## 1. Today's jobs\n\nSlow.\n\n## 2. Decision\n\nX",
        "# Title\n\nUse queues\n\n## Decision\n\nX",
        "# ADR-0007 · Use queues",
        "# ADR-0007：Use queues",
        "# Architecture Decision Record\n\n## Title\n\nUse queues",
        "# ADR 7\n\n## Use queues\n\nStatus: accepted\n\n## Decision\n\nX",
    ],
)
def test_places(one, text):
    assert one(text, "0007-x.md").title == "Use queues"
