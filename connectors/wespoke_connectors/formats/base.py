"""What every format shares."""


class BadInput(ValueError):
    """A record that cannot be read. The message names the field and the cause, and never quotes text."""
