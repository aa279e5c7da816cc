import random

from camayoc._model.record import Draft, Tag
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, DECISION
from camayoc._store.search.documents import PASSAGE_CHARACTERS, Document


def test_an_imported_decision_is_its_text_in_sections():
    text = "Opening\n\n# Context\n\nOne\n\nTwo\n\n# Decision\n## Detail\nThree"
    properties = {CAM + "text": Literal(text), CAM + "chose": Literal("Three")}
    document = Document.of_decision(Draft.of("urn:x:d", DECISION, Tag("inferred"), properties))
    assert list(document.passages()) == [
        ("", "Opening"),
        ("Context", "One"),
        ("Context", "Two"),
        ("Detail", "Three"),
    ]


def test_long_paragraphs_are_cut_into_quotations_that_lose_nothing():
    chance = random.Random(5)
    for marks in ("ab .\n", "abcdefghijklmnop ", "部署"):
        text = "".join(chance.choices(marks, k=3000))
        pieces = [passage.text for passage in Document.of_text(text).passages()]
        assert all(piece in text and len(piece) <= PASSAGE_CHARACTERS for piece in pieces)
        assert "".join("".join(pieces).split()) == "".join(text.split())
