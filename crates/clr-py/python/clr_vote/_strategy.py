"""Strategies: what to buy next, and when to stop."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import ClrError, count, weighting
from ._reading import FilePath, Problems, Reading, named_prices, run
from ._values import rules
from ._vote import VoteResult, _measured, _result, _weighed, read_samples

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, kw_only=True)
class Purchase:
    """One thing to buy: the sample numbered `sample`, or if there is a `signal`, that signal on it.

    `generator` names the model to draw from, unless the strategy was tuned on just one.
    """

    sample: int
    generator: str | None = None
    signal: str | None = None


class StrategyRun:
    """A strategy on one problem. Get one from `Strategy.start`, and deliver its purchases in any order."""

    def __init__(self, strategy: "Strategy", kind: dict[str, Any], min_confidence: float) -> None:
        self._kind = kind
        self._strategy = strategy._native
        self._reads_json = rules(**kind).under(strategy._native).kind() == "json"
        self._native = _core.Run(strategy._native, rules(**kind), min_confidence)
        self._originals: dict[int, Any] = {}

    def purchases(self) -> list[Purchase]:
        """What to buy now, each named once. It is empty when the run is done or waits for a delivery."""
        wanted = self._native.purchases()
        return [Purchase(sample=sample, generator=generator, signal=signal) for sample, generator, signal in wanted]

    def deliver(self, purchase: Purchase, value: Any) -> None:
        """Record what was bought. None is a purchase that failed, and costs nothing.

        A signal is a number, a truth value or a list. A sample is anything that `vote` takes as an answer, or a dict
        as in a problems file, with `answer` and perhaps `signals`, `tokens` and `cost`.
        """
        if value is None:
            self._native.fail(purchase.sample, purchase.signal)
        elif purchase.signal is not None:
            self._native.deliver_signal(purchase.sample, purchase.signal, value)
        else:
            self._deliver_sample(purchase.sample, value)

    def _deliver_sample(self, index: int, value: Any) -> None:
        is_record = isinstance(value, Mapping) and "answer" in value and not self._reads_json
        record = value if is_record else {"answer": value}
        items = [record["answer"]]
        samples, _ = read_samples(items, self._kind, None, None, self._strategy)
        tokens = record.get("tokens")
        [sample] = _measured(_weighed(samples, None, [tokens] if tokens else None), [record.get("signals")], None)
        self._native.deliver_sample(index, sample, record.get("cost"))
        self._originals[index] = value

    def is_done(self) -> bool:
        """Whether the last call of `purchases` found that nothing more is needed."""
        return self._native.is_done()

    def original(self, sample: int) -> Any:
        """A sample as it was delivered."""
        return self._originals[sample]

    def finish(self) -> VoteResult:
        """The vote on what has been delivered, with its `confidence`, `cost` and `stopped_by`."""
        vote, ordered_as = self._native.finish()
        return _result(vote, [self._originals.get(index) for index in ordered_as])


class Strategy:
    """What to buy next and when to stop. Get one from `tune` or `load`. It prints as `clr tune` describes it.

    `report` is what `clr tune --json` prints, or None for one that was loaded.
    """

    def __init__(self, text: str) -> None:
        """Read the contents of a strategy file, and refuse one that was changed."""
        self._native = _core.Strategy(text)
        self.report: dict[str, Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[str], dict[str, Any]]:
        return type(self), (self._native.file_text(),), {"report": self.report}

    def __str__(self) -> str:
        return "\n".join(self._native.describe())

    @classmethod
    def load(cls, path: FilePath) -> "Strategy":
        """Read a file that `clr tune` or `save` wrote."""
        return cls(Path(path).read_text(encoding="utf-8-sig"))

    def save(self, path: FilePath) -> None:
        """Write a file that `--strategy` reads."""
        Path(path).write_text(self._native.file_text(), encoding="utf-8")

    def start(
        self,
        *,
        min_confidence: float = 0.0,
        exact: bool = False,
        answer: str | None = None,
        choices: Iterable[Any] | None = None,
        field: str | Iterable[str] | None = None,
        ignore_field: str | Iterable[str] | None = None,
    ) -> StrategyRun:
        """Begin on one problem, to do the buying yourself. The arguments are `vote`'s."""
        kind = {"answer": answer, "choices": choices, "field": field, "ignore_field": ignore_field, "exact": exact}
        return StrategyRun(self, kind, min_confidence)

    def run(
        self,
        sample: Callable[[str | None], Any],
        score: Callable[[str, Any], Any] | None = None,
        **options: Any,
    ) -> VoteResult:
        """Solve one problem, calling `sample(generator)` and `score(signal, sample)` only as the strategy asks.

        They give what `StrategyRun.deliver` takes, and the options are those of `start`. An exception comes through
        unchanged; to keep what was bought before it, use `start`.
        """
        running = self.start(**options)
        while wanted := running.purchases():
            for purchase in wanted:
                if purchase.signal is None:
                    running.deliver(purchase, sample(purchase.generator))
                elif score is None:
                    raise ClrError(f"the strategy asks for the signal {purchase.signal!r}, so it needs `score`")
                else:
                    running.deliver(purchase, score(purchase.signal, running.original(purchase.sample)))
        return running.finish()


def tune(
    problems: Problems,
    *,
    cost: float | None = None,
    accuracy: float | None = None,
    unlabelled: bool = False,
    agreement: float | None = None,
    price: Mapping[str, float] | None = None,
    m: int | None = None,
    binary: bool = False,
    seed: int = 0,
    **reading: "Unpack[Reading]",
) -> Strategy:
    """Learn a strategy of at most this mean `cost`, or the cheapest with this `accuracy`, as `clr tune` does.

    If it is `unlabelled`, it reads no grade, and learns to give the answer of the vote on all samples. Its goal is
    then a `cost`, or an `agreement` with that vote, and it gives no confidence.

    `problems`, `price` and the arguments for reading are those of `evaluate`.
    """
    goal = {
        "cost": cost,
        "accuracy": accuracy,
        "agreement": agreement,
        "unlabelled": unlabelled,
        "price": named_prices(price),
        "seed": count(seed, "seed"),
    }
    native, report = run(lambda source: _core.tune(source, weighting(m, binary), goal), problems, reading)
    strategy = Strategy(native.file_text())
    strategy.report = report
    return strategy
