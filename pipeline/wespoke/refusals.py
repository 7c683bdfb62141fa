"""Why a request is refused, where its input is well formed. No message repeats a handle or any text."""


class NotFound(LookupError):
    """There is no such caller, item or key, or none that the asker may see."""


class Forbidden(PermissionError):
    """The message says what right the asker lacks."""
