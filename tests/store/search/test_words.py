from camayoc._store.search import words


def test_words_that_are_stemmed_together_each_keep_their_own_stem(monkeypatch):
    monkeypatch.setattr(words, "_stems", {})
    monkeypatch.setattr(words, "_KEPT_STEMS", 2)
    long = "x" * 80 + "ing"
    for _ in range(2):
        stems = words.terms(f"Caching is cached by s3 queues, {long} retries caching")
        assert stems == ["cach", "is", "cach", "by", "s3", "queue", long, "retri", "cach"]
