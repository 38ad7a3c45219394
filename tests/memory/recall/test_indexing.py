from ledger.purge.run import Purge, purge_text
from memory.models.indexes import Embedding
from memory.recall.reindex import embed_pending
from tests.support import leak, load


def test_incidents_are_embedded_before_newer_notes(actor, api, embedder):
    load(actor, [leak("OLD", ("rollback", "success"))])
    api.post("/api/memories", {"text": "The cart's pool holds forty connections."})

    assert embed_pending(actor.workspace, limit=1) == 1

    assert list(Embedding.objects.values_list("memory__form", flat=True)) == ["case"]


def test_a_vector_of_text_that_was_purged_meanwhile_is_not_stored(actor, embedder, monkeypatch):
    load(actor, [leak("OLD", ("rollback", "success"), description="Zorblax broke it.")])
    embed = embedder.embed

    def purge_in_the_middle(texts):
        if any("Zorblax" in text for text in texts):
            purge_text(Purge(text="Zorblax", reason="A name", widespread=True), actor=actor)
        return embed(texts)

    monkeypatch.setattr(embedder, "embed", purge_in_the_middle)

    embed_pending(actor.workspace, limit=1)
    assert not Embedding.objects.exists()
    embed_pending(actor.workspace, limit=1)
    assert Embedding.objects.count() == 1
