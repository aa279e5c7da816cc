import pytest

OLD, NEW = "0001-a.md", "0002-b.md"


def record(status):
    return f"# T\n\n## Status\n\n{status}\n\n## Decision\n\nX"


@pytest.mark.parametrize(
    "said",
    [
        ("Status: Abgelehnt", "Datum: 1. März 2023", "Kontext", "Entscheidung"),
        ("Statut : rejeté", "Date : 1er mars 2023", "Contexte", "Décision"),
        ("Estado: Propuesta rechazada", "Fecha: 1 de marzo de 2023", "Contexto", "Decisión"),
        ("Situação: Rejeitada", "Data: 1º de março de 2023", "Contexto", "Decisão"),
        ("ステータス：却下", "日付：２０２３年３月１日", "背景", "決定"),
        ("状态：已拒绝", "日期：2023 年 3 月 1 日", "一、背景", "二、决策"),
    ],
)
def test_a_whole_record(read, said):
    collection = read({OLD: "# T\n\n- {}\n- {}\n\n## {}\n\nY\n\n## {}\n\nX".format(*said)})
    [adr] = collection.adrs
    assert (adr.status, adr.date, adr.chose, collection.warnings) == ("rejected", "2023-03-01", "X", [])


@pytest.mark.parametrize("status", ["Nicht umgesetzt", "Não aprovado", "No aceptado", "採用しない", "未批准"])
def test_a_denied_status_is_not_that_status(one, status):
    assert one(record(status)).status != "accepted"


@pytest.mark.parametrize(
    "status",
    [
        *["Ersetzt durch ADR-2", "Durch [Neue Wege](0002-b.md) ersetzt", "Ersetzt (ADR-2)"],
        *["Abgelöst am 01.02.2024 von ADR 2", "Remplacé par l’ADR-0002", "Remplacée le 2024-02-01 par ADR-2"],
        *[
            "Reemplazada por el ADR-2",
            "Aceptado, sustituido por ADR-2",
            "Substituída pela [ADR-2](0002-b.md)",
        ],
        *[
            "ADR-2 により置き換え",
            "廃止（[ADR-2](0002-b.md)に置き換えられた）",
            "已被 [ADR-2](0002-b.md) 取代",
            "被ADR-2替代",
        ],
    ],
)
def test_superseded_as_the_old_record_says(read, status):
    old, new = read({OLD: record(status), NEW: record("Accepted")}).adrs
    assert (old.status, new.status, new.supersedes) == ("superseded", "accepted", (old.path,))


@pytest.mark.parametrize(
    "status",
    [
        *["Angenommen, ersetzt ADR-1", "Angenommen\n\nErsetzt: ADR-1", "Accepté\n\nRemplace l'ADR-1"],
        *["Aceptada (reemplaza al ADR-1)", "Aceita\n\nEsta ADR substitui a ADR-1."],
        *["採用（ADR-1 を置き換える）", "已接受，取代 ADR-1"],
    ],
)
def test_superseded_as_the_new_record_says(read, status):
    old, new = read({OLD: record("Accepted"), NEW: record(status)}).adrs
    assert (old.status, new.status, new.supersedes) == ("superseded", "accepted", (old.path,))
