"""The package's error, and the checks that keep a bad argument from raising another."""


class ClrError(ValueError):
    """Bad input. `trajectory` and `claim` say where, counted from 0, or are None."""

    def __init__(self, message: str, trajectory: int | None = None, claim: int | None = None) -> None:
        super().__init__(message)
        self.trajectory = trajectory
        self.claim = claim

    def in_problem(self, name: str) -> "ClrError":
        """The same error, saying which problem it is of."""
        return ClrError(f"problem {name}: {self}", self.trajectory, self.claim)


class ServerError(RuntimeError):
    """No sample could be had. `status` is the server's HTTP status, or None if it gave none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def count(value: float, name: str, trajectory: int | None = None) -> int:
    """`value` as a whole number that Rust can hold."""
    try:
        if 0 <= value < 2**63 and value == int(value):
            return int(value)
    except TypeError:
        pass
    place = "" if trajectory is None else f"trajectory {trajectory}: "
    raise ClrError(f"{place}{name} must be a whole number from 0 up, not {value!r}", trajectory)


def weighting(m: int | None, binary: bool) -> tuple[int | None, bool]:
    """`m` and `binary` as Rust takes them."""
    return None if m is None else count(m, "m"), bool(binary)
