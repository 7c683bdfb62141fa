"""The types of value that masking tells apart, and which of them a policy may leave readable."""

CARD = "CARD"
CVV = "CVV"
EXPIRY = "EXPIRY"
ACCOUNT_NUMBER = "ACCOUNT_NUMBER"
BANK_CODE = "BANK_CODE"
IBAN = "IBAN"
SSN = "SSN"
GOVERNMENT_ID = "GOVERNMENT_ID"
PIN = "PIN"
PASSWORD = "PASSWORD"
ONE_TIME_CODE = "ONE_TIME_CODE"
API_KEY = "API_KEY"
SECURITY_ANSWER = "SECURITY_ANSWER"
DATE_OF_BIRTH = "DATE_OF_BIRTH"
PHONE = "PHONE"
EMAIL = "EMAIL"
NUMBER = "NUMBER"
NAME = "NAME"
ADDRESS = "ADDRESS"
REFERENCE = "REFERENCE"

ALWAYS_MASKED = frozenset(
    {CARD, CVV, EXPIRY, SSN, GOVERNMENT_ID, PIN, PASSWORD, ONE_TIME_CODE, API_KEY, SECURITY_ANSWER}
)
"""Cards, credentials and government ids: no policy keeps them."""

SECRETS = ALWAYS_MASKED | {ACCOUNT_NUMBER, BANK_CODE, IBAN, DATE_OF_BIRTH, PHONE, EMAIL, NUMBER}
"""Masked unless the policy says otherwise."""

KEPT_BY_DEFAULT = frozenset({NAME, ADDRESS, REFERENCE})

# Subjects that explain a number. They steer masking, and are never placeholders.
QUANTITY = "quantity"
SCHEDULE = "schedule"
PRODUCT = "product"
OTHER = "other"

CUSTOM = "custom"
"""Stands for all of the operator's own types."""

CREDENTIALS = frozenset({PIN, PASSWORD, ONE_TIME_CODE, API_KEY})

OF_A_CARD = frozenset({CARD, CVV, EXPIRY})

IDENTIFIERS = frozenset({REFERENCE, PRODUCT})
"""What can explain a number of any length."""

WORDED = frozenset({PASSWORD, SECURITY_ANSWER, API_KEY, EMAIL})
"""Secrets that can be made of any words."""

REMEMBERED = (PASSWORD, SECURITY_ANSWER)
"""Secrets that are often one ordinary word."""

NUMERIC = SECRETS - WORDED

LETTERED = WORDED | {GOVERNMENT_ID, IBAN, ONE_TIME_CODE, BANK_CODE, ACCOUNT_NUMBER, PIN, NUMBER}
"""Secrets that can hold letters."""

LONG_NUMBER = 7
"""The fewest digits that are masked when nothing explains them."""

USUAL_DIGITS: dict[str, tuple[int, ...]] = {
    CARD: (15, 16),
    CVV: (3, 4),
    EXPIRY: (4, 6),
    ACCOUNT_NUMBER: tuple(range(8, 19)),
    BANK_CODE: (6, 9),
    IBAN: tuple(range(14, 33)),
    SSN: (9,),
    GOVERNMENT_ID: tuple(range(6, 16)),
    PIN: (4, 5, 6),
    ONE_TIME_CODE: (4, 5, 6, 7, 8),
    DATE_OF_BIRTH: (6, 8),
    PHONE: (10, 11, 12),
}
"""How many digits a whole value has."""

MOST_DIGITS = {
    CVV: 5,
    EXPIRY: 8,
    DATE_OF_BIRTH: 10,
    PHONE: 15,
    ADDRESS: 6,
    QUANTITY: 6,
    SCHEDULE: 8,
    OTHER: 6,
}
"""A longer number is something else, whatever was asked."""
