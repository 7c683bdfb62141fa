"""Why a request is refused, where its input is well formed. No message repeats a handle or any text."""


class NotFound(LookupError):
    """There is no such caller, item or key, or none that the asker may see."""


class Forbidden(PermissionError):
    """The message says what right the asker lacks."""


class UnknownCaller(NotFound):
    def __init__(self, why: str = "Nothing is remembered about that caller.") -> None:
        super().__init__(why)


class SharedHandle(UnknownCaller):
    def __init__(self, why: str = "Several people share that handle. Use an external id.") -> None:
        super().__init__(why)


class SeveralPools(UnknownCaller):
    """The asker sees several profiles of the caller, and has named none."""


class MemoryOff(Forbidden):
    def __init__(self) -> None:
        super().__init__("Memory is switched off for this agent.")
