"""Line numbers for positions in a text."""


class LineCounter:
    """Ask for positions in rising order: the text is counted through only once."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self._text = text
        self._line = first_line
        self._position = 0

    def line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._position, position)
        self._position = position
        return self._line
