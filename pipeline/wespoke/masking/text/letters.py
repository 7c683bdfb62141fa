"""Tells the words that spell letters."""

from wespoke.masking.text.everyday_words import TALK
from wespoke.masking.text.number_words import SPANISH, VALUES
from wespoke.masking.text.tokens import Tokens, word_set

_SPANISH_LETTERS = word_set("be ce ge ka pe cu ese")
"""Letters only beside other letters or digits."""
CODE_WORDS = word_set("""
    alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november
    oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu zed zee efe hache
    jota ele eme ene erre uve equis zeta griega
""")
SPELLING = word_set("as in for like de um uh er eh then double the letter capital small lowercase")
"""What may stand among spelled letters: "capital b as in bravo"."""

SEPARATORS = word_set("dot punto underscore dash hyphen guion bajo minus")
"""The marks of an e-mail address or a password, said aloud."""


def is_letter(tokens: Tokens, index: int) -> bool:
    """Whether the word spells letters: "q", "NWBK", "delta", or the "dog" of "d for dog"."""
    word = tokens.word(index)
    if len(word) == 1 and word not in "aiy":
        return word.isalpha()
    if word in CODE_WORDS or (word == "y" and tokens.word(index + 1) == "griega"):
        return True
    if word in _SPANISH_LETTERS:
        before, after = tokens.word(index - 1), tokens.word(index + 1)
        if (len(before) == 1 and before not in "ay") or (word != "ese" and after in SPANISH):
            return True
    if not word.isalpha():
        return False
    if len(word) == 1:
        after = tokens.word(index + 1)
        return (
            len(after) <= 1
            or after in VALUES
            or after.isdigit()
            or after in ("as", "for", "and", "at", "dot", "double", "oh")
        )
    before = tokens.word(index - 1)
    if before in ("for", "in", "de", "like") and tokens.word(index - 2 - (before == "in")) == word[0]:
        return True
    return (
        len(word) <= 5
        and word not in TALK
        and tokens.written(index).isupper()
        and not tokens.text[:80].isupper()
    )
