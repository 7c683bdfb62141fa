"""The failure that is nobody's fault and that waiting mends."""


class Outage(Exception):
    """A provider cannot be reached now. The work is kept, and tried again."""
