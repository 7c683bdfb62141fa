"""The shipped model and embedder, as the pipeline calls them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.memory import HELD_OUT, score_cases
from training.corpus import read
from wespoke.extraction.base import Batch
from wespoke.extraction.local.extractor import LocalExtractor
from wespoke.extraction.local.settings import SHIPPED
from wespoke_connectors.embedding.onnx import DIMENSIONS, OnnxEmbedder, published_files
from wespoke_schemas.turn import Turn

ROLES = {"C": "customer", "A": "agent", "T": "tool"}
CALL = [
    "A: Thanks for calling, who am I speaking with?",
    "C: It's Maren Oyelowo. My boiler has been leaking since Sunday.",
    "A: Which town do you live in?",
    "C: Kendal",
    "T: lookup_customer(name='Someone Else', city='Paris')",
    "A: Shall I send an engineer on Friday?",
    "C: Yes please. And don't call me before noon.",
    "A: Understood. Anything else?",
    "C: No, thanks.",
]


@pytest.fixture(scope="module")
def embedder():
    return OnnxEmbedder()


@pytest.fixture(scope="module")
def extractor(embedder):
    return LocalExtractor(embedder)


def turns(*lines):
    start = datetime(2026, 6, 1, 10, tzinfo=UTC)
    return [
        Turn(f"e{n}", ROLES[line[0]], line[3:], start + timedelta(seconds=n)) for n, line in enumerate(lines)
    ]


def values(extractor, *lines, shared=False):
    (result,) = extractor.extract([Batch(turns(*lines), shared=shared)])
    return {(claim.key, claim.value) for claim in result.claims}


def test_a_call_gives_its_claims_and_no_others(extractor):
    assert values(extractor, *CALL) == {
        ("name", "Maren Oyelowo"),
        ("location", "Kendal"),
        ("visit", 'send an engineer about "boiler has been leaking since Sunday"'),
        ("contact", "call them before noon"),
    }


@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, len(CALL) - 1)))
def test_batch_boundaries_and_companions_change_nothing(embedder, extractor, cuts):
    (whole,) = extractor.extract([Batch(turns(*CALL))])
    fresh, state, claims = LocalExtractor(embedder), None, []
    for start, end in pairwise([0, *sorted(cuts), len(CALL)]):
        _, part = fresh.extract([Batch(turns("C: I live in Turin.")), Batch(turns(*CALL)[start:end], state)])
        state, claims = part.state, claims + part.claims
    assert (claims, part.story, part.state) == (whole.claims, whole.story, whole.state)


def test_threads_share_one_extractor(embedder, extractor):
    batches = [[Batch(turns(*CALL[start:]))] for start in range(len(CALL))] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(LocalExtractor(embedder).extract, batches)) == list(
            map(extractor.extract, batches)
        )


@pytest.mark.parametrize("size", [1, len(CALL)])
def test_one_encoder_pass_over_a_turn_serves_tagging_and_search(size, monkeypatch):
    said, state, passes = [turn for turn in turns(*CALL) if turn.role != "tool"], None, []
    run = OnnxEmbedder._run
    monkeypatch.setattr(OnnxEmbedder, "_run", lambda self, batch: passes.extend(batch) or run(self, batch))
    for start in range(0, len(said), size):
        # Nothing is cached, as when many other calls have come in between.
        encoder, part = OnnxEmbedder(), said[start : start + size]
        state = LocalExtractor(encoder).extract([Batch(part, state)])[0].state
        encoder.embed([turn.text for turn in part])
    assert len(passes) == len(said)


def test_a_turn_is_read_the_same_alone_and_in_a_batch_of_its_length(embedder):
    files = sorted((Path(__file__).parents[2] / "training/data").glob("e-0*.txt"))
    lines = [f"{turn.speaker}: {turn.text}" for file in files for said in read(file)[0] for turn in said]
    batches = [Batch(turns(*lines[start : start + 3])) for start in range(0, 900, 3)]
    with ThreadPoolExecutor(2) as pool:
        batched = OnnxEmbedder(map_=pool.map)
        together = LocalExtractor(batched).extract(batches)
    # A turn at a time, so that every model call holds one text.
    alone = LocalExtractor(embedder)
    for batch, whole in zip(batches, together, strict=True):
        state, claims = None, []
        for turn in batch.turns:
            (part,) = alone.extract([Batch([turn], state)])
            state, claims = part.state, claims + part.claims
        assert (claims, state) == (whole.claims, whole.state)
    texts = [turn.text for batch in batches for turn in batch.turns]
    assert np.array_equal(batched.embed(texts), embedder.embed(texts))


def test_much_text_is_extracted_in_shares_with_the_same_result(extractor, monkeypatch):
    batches = [Batch(turns(*CALL[start:])) for start in range(len(CALL))]
    whole = extractor.extract(batches)
    monkeypatch.setattr("wespoke.extraction.local.extractor.CHARACTERS_A_SHARE", 300)
    assert extractor.extract(batches) == whole
    assert len(whole) == len(batches)


def test_a_yes_after_missing_turns_accepts_nothing(extractor):
    offer, yes = turns("A: Shall I send an engineer on Friday?", "C: Yes please.")
    late = Turn(yes.entry_id, yes.role, yes.text, yes.at, after_gap=True)
    heard, missed = extractor.extract([Batch([offer, yes]), Batch([offer, late])])
    assert heard.claims and not missed.claims


def test_resources_come_only_from_shared_conversations(extractor):
    line = "C: The onboarding checklist lives in the HR wiki."
    assert values(extractor, line, shared=True) == {("onboarding checklist", "the HR wiki")}
    assert not values(extractor, line)


def test_a_fact_late_in_a_long_message_is_found(extractor):
    complaint = "The page takes ages to load and then it shows an error. " * 30
    assert ("allergy", "sesame") in values(extractor, f"C: {complaint}Also, I am allergic to sesame.")


@pytest.mark.parametrize(
    "text",
    [
        "Hola, me llamo Lucía y vivo en Valencia. No me llamen por la mañana.",
        "Ich heiße Jonas und arbeite bei einer Bank in Bremen.",
        "我叫王芳，住在上海。",
        "",
        "🙂🙂🙂",
        "<CARD> <PIN>",
    ],
)
def test_text_that_is_not_english_stores_nothing(extractor, text):
    assert not values(extractor, f"C: {text}")


def test_state_stays_small_however_long_the_call(extractor):
    lines = [f"A: I will send part {n} on Friday. Your reference is AB{n}9." for n in range(100, 160)]
    (result,) = extractor.extract([Batch(turns(*lines, "C: " + "I live in Kendal. " * 5000))])
    assert len(result.state) < 12_000


@settings(max_examples=60)
@given(texts=st.lists(st.text() | st.sampled_from([line[3:] for line in CALL]), min_size=1, max_size=4))
def test_any_text_gives_short_claims_with_evidence(extractor, texts):
    said = turns(*(f"{'CA'[n % 2]}: {text}" for n, text in enumerate(texts)))
    for claim in extractor.extract([Batch(said)])[0].claims:
        assert len(claim.value.split()) <= 20
        assert claim.evidence and set(claim.evidence) <= {turn.entry_id for turn in said}


def test_a_missing_model_folder_is_named(embedder, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"tagger\.onnx is missing"):
        LocalExtractor(embedder, tmp_path)
    with pytest.raises(FileNotFoundError, match=r"tokenizer\.json is missing"):
        OnnxEmbedder(str(tmp_path))


def test_a_damaged_or_older_tagger_is_refused_as_an_unreadable_file(embedder, tmp_path):
    shipped = (SHIPPED / "tagger.onnx").read_bytes()
    for content in (shipped[:1000], shipped.replace(b"format\x12\x012", b"format\x12\x011")):
        (tmp_path / "tagger.onnx").write_bytes(content)
        with pytest.raises(OSError, match="train it again"):
            LocalExtractor(embedder, tmp_path)


def test_other_weights_than_the_published_ones_are_refused(tmp_path):
    vocabulary, weights = published_files()
    (tmp_path / "onnx").mkdir()
    (tmp_path / "tokenizer.json").write_bytes(vocabulary.read_bytes())
    (tmp_path / "onnx/model_quantized.onnx").write_bytes(b" " + weights.read_bytes())
    with pytest.raises(OSError, match="is damaged, or is not"):
        OnnxEmbedder(str(tmp_path))


def test_the_held_out_cases_meet_their_targets():
    passed, must_not_held = score_cases(HELD_OUT)
    assert passed >= 0.75
    assert must_not_held >= 0.92


def test_a_vector_does_not_depend_on_its_companions(embedder):
    together = OnnxEmbedder().embed([*CALL, "", "long " * 100_000])
    assert together.shape == (len(CALL) + 2, DIMENSIONS)
    assert np.array_equal(together[3], embedder.embed([CALL[3]])[0])
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("typed", ["I don’t eat fish", '"I don\'t eat fish"', "“I don’t eat fish” "])
def test_curly_apostrophes_and_enclosing_quotes_give_the_same_vector(embedder, typed):
    assert np.array_equal(*embedder.embed([typed, "I don't eat fish"]))


def test_a_quoted_text_that_is_cut_short_loses_its_opening_quote_too(embedder):
    long = "I am allergic to nuts. " * 500
    assert np.array_equal(*embedder.embed([f'"{long}"', long]))


def test_vectors_follow_meaning(embedder):
    query, near, far = embedder.embed(["my parcel is late", "the delivery has not come", "I love jazz"])
    assert query @ near > query @ far + 0.3


def test_a_cached_embedder_opens_no_connection(embedder):
    script = (
        "import sys; sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo')"
        " and sys.exit('network'));"
        "from wespoke_connectors.embedding.onnx import OnnxEmbedder; OnnxEmbedder().embed(['hi'])"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
