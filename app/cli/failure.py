"""How a command fails."""


class Failure(Exception):
    """Ends the command with one line: the cause and the remedy."""


class Misuse(Failure):
    """The command was typed wrongly, and nothing was sent."""


class Refusal(Failure):
    """The service answered, and said no."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class NoAnswer(Failure):
    """The service did not answer, so what became of the request is unknown."""
