import numpy as np

from evaluation.masking import CASES, read_calls
from tests.masking.talking import talk
from training.masking.examples import Examples, read_frames
from wespoke.masking.learned import spotter
from wespoke.masking.learned.inputs import Scene, read
from wespoke.masking.masker import Masker
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.text.tokens import Tokens

SENTENCE = "I tried to log in with bramley and it failed. "


def test_a_secret_is_found_wherever_it_stands_in_a_long_turn(masker):
    aside = "We had the engineer out about the radiators. He said that the valve needs replacing soon. "
    for before in range(8):
        text = aside * before + SENTENCE + aside * (7 - before)
        assert talk(masker, text) == [text.replace("bramley", "<PASSWORD>")]


def test_an_allowed_word_is_not_taken_for_a_password():
    assert talk(Masker(MaskingSettings(allow=["Bramley"])), SENTENCE) == [SENTENCE]


def test_the_sums_are_exact(monkeypatch):
    """So a wider type gives the same states, as any order of adding would."""
    turns = [turn.text for call in read_calls(CASES.with_name("masking-dev.txt"))[:60] for turn in call.turns]
    inputs = [read(tokens, 0, 60) for tokens in map(Tokens, turns) if tokens.words]
    narrow = [spotter.spotter()._states(*turn, 2 * Scene.ANSWER + 1) for turn in inputs]
    monkeypatch.setattr(np, "float32", np.float64)
    wide = spotter.Spotter()
    for turn, states in zip(inputs, narrow, strict=True):
        assert np.array_equal(wide._states(*turn, 2 * Scene.ANSWER + 1), states)


def test_every_training_frame_can_be_filled_and_marks_a_secret_only_if_it_gives_one():
    examples = Examples(["lintel"], seed=0)
    for frame in read_frames():
        text = examples.filled(frame.text)
        assert ("[" in text) == bool(frame.kind), frame.text
        assert not set("(|)") & set(text), frame.text
    assert any(examples.draw().matters for _ in range(20))
