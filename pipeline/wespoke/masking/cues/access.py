"""The words of getting in. They name no value, but near them a code needs a reason to stay readable."""

from wespoke.masking.text.tokens import word_set

KEYING = word_set("""
    typed typing enter entered entering punch punched punching keyed keying press pressed tap tapped dial
    input inputting putting
""")
LOCKS = word_set("""
    door entry gate barrier lock locks locked unlock unlocks unlocked safe keysafe lockbox padlock keypad
    intercom buzzer alarm combination combo voicemail mailbox
""")
_LOGINS = word_set("""
    login logon signin access characters digits sms texted authenticate authentication verify verification
    factor signature scam scammer scammed
""")
ACCESS = KEYING | LOCKS | _LOGINS

CHANGING = word_set("change changed changing set reset update updated switch switched swap made make cambie")
HANDING = KEYING | word_set("""
    put gave give given texted him her them out accept accepts accepting rejects rejected rejecting
    refuses refused refusing wants
""")
"""What stands just before something that is offered to a person or a machine."""
