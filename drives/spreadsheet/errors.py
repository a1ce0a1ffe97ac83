class SpreadsheetError(Exception):
    """Everything that is wrong with a file, one sentence or two for each problem."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = list(problems)
