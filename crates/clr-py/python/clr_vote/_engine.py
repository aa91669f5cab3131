"""The engine of `clr solve` and `clr serve`, in this process."""

import asyncio
import dataclasses
import inspect
import json
import os
import queue
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from . import _core
from ._errors import ClrError, ServerError, count
from ._fitting import FittedModel
from ._keys import Key, guarded, revealed
from ._strategy import Strategy
from ._values import as_json, listed, rules

Scorer = Callable[[list[dict[str, Any]], str], Any]
Question = str | Iterable[Any] | Mapping[str, Any]
_POLL_SECONDS = 0.1  # On Windows, Ctrl-C does not end a wait.


@dataclass(frozen=True)
class Generator:
    """One of several models. It has the engine's server and key unless it names a server, and its name as its model.

    `price` is that of a call, and the other two are of a million tokens. A pickle leaves out `api_key`.
    """

    name: str
    base_url: str | None = None
    model: str | None = None
    api_key: str | None = dataclasses.field(default=None, repr=False)
    price: float | None = None
    prompt_price: float | None = None
    completion_price: float | None = None

    def __getstate__(self) -> dict[str, Any]:
        if self.base_url and _core.holds_key(self.base_url):
            raise TypeError("cannot pickle a URL that holds a key")
        return vars(self) | {"api_key": None}

    def __copy__(self) -> "Generator":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Generator":
        return self


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The winning reply and its vote. The fields are those of the `clr` object of `clr serve`.

    `completion` is the chat completion as the server gives it, and `problem` a line of a problems file. `usage` is
    summed over every call.
    """

    answer: str | None
    votes: int
    samples: int
    calls: int
    decided_by: str | None
    stopped_by: str | None
    tied: bool
    changed: bool
    unverified: int
    notes: list[str]
    usage: dict[str, Any] = dataclasses.field(repr=False)
    fields: dict[str, float] = dataclasses.field(default_factory=dict)
    agreement: float | None = None
    confidence: float | None = None
    cost: float | None = None
    completion: dict[str, Any] = dataclasses.field(repr=False)
    problem: dict[str, Any] = dataclasses.field(repr=False)

    @property
    def message(self) -> dict[str, Any]:
        """The winning message, ready to be added to the conversation."""
        return dict(self.completion["choices"][0]["message"])


class Engine:
    """Samples, verifies and votes against OpenAI-compatible servers. Threads and tasks may share one.

    The arguments are the flags of `clr serve`, with the same defaults: it stops early, and verifies nothing unless
    `verify` is "claims". Only `concurrency` is lower, since a library cannot raise the limit on open files.
    `base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY.

    Where the server would abstain with a 422, a solution's `answer` is None and its `notes` say why.

    A pickle holds no key. Where it is unpickled, OPENAI_API_KEY is read again if the key came from there, and any other
    key is gone.

    `scorers` maps each signal's name to a URL, or to a function or coroutine function of the messages and the reply's
    text. That gives a number, a truth value, a list, or None for "not measured". It may also give a dict with
    `outputs`, `score` or both. An exception from it cancels the question and comes through unchanged. Scores
    weigh the samples, on the scale `relative` unless `signal` gives one. With `verify="none"` they are only kept.
    """

    def __init__(
        self,
        base_url: str | None = None,
        model: str | None = None,
        *,
        api_key: str | None = None,
        k: int = 8,
        m: int | None = None,
        adaptive: bool = True,
        stop_at: float | None = None,
        first: int | None = None,
        verify: str | None = None,
        verify_all: bool = False,
        claims: str = "auto",
        verifier: Generator | None = None,
        generators: Iterable[Generator] = (),
        scorers: Mapping[str, str | Scorer] | None = None,
        logprobs: bool = False,
        signal: str | Iterable[str] | None = None,
        strategy: Strategy | FittedModel | None = None,
        min_confidence: float = 0.0,
        min_share: float = 0.0,
        exact: bool = False,
        answer: str | None = None,
        choices: Iterable[Any] | None = None,
        field: str | Iterable[str] | None = None,
        ignore_field: str | Iterable[str] | None = None,
        merge_fields: bool = False,
        seed: int | None = None,
        deadline: float | None = None,
        max_question_calls: int | None = None,
        max_question_tokens: int | None = None,
        concurrency: int = 64,
        retries: int = 2,
        timeout: float | None = None,
    ) -> None:
        url = base_url or os.environ.get("OPENAI_BASE_URL", "")
        key = Key(api_key or os.environ.get("OPENAI_API_KEY"), "OPENAI_API_KEY")
        self._keys = [key]

        def endpoint(of: Generator) -> dict[str, Any]:
            # One server's key is never sent to another.
            inherited = key if of.base_url in (None, url) else None
            own = Key(of.api_key, "OPENAI_API_KEY") if of.api_key else None
            self._keys += [own] if own else []
            return {"base_url": guarded(of.base_url or url), "model": of.model or of.name, "api_key": own or inherited}

        def declared(of: Generator) -> dict[str, Any]:
            prices = (of.price, of.prompt_price, of.completion_price)
            price = None if prices == (None,) * 3 else tuple(float(part or 0) for part in prices)
            return {"name": of.name, "endpoint": endpoint(of), "price": price}

        generators = list(generators)
        if not model and not generators:
            raise ClrError("the engine needs a model, or generators")
        sampler = Generator(model) if model and (url or not generators) else generators[0]
        scorers = dict(scorers or {})
        self._functions = {name: scorer for name, scorer in scorers.items() if not isinstance(scorer, str)}
        self._options: dict[str, Any] = {
            "sampler": endpoint(sampler),
            "verifier": endpoint(verifier or sampler),
            "generators": [declared(generator) for generator in generators],
            "scorers": [(name, guarded(way) if isinstance(way, str) else None) for name, way in scorers.items()],
            "k": count(k, "k"),
            "m": None if m is None else count(m, "m"),
            "seed": None if seed is None else count(seed, "seed"),
            "verify": None if verify is None else str(verify),
            "verify_all": bool(verify_all),
            "adaptive": bool(adaptive),
            "stop_at": stop_at,
            "first": None if first is None else count(first, "first"),
            "claims": claims,
            "logprobs": bool(logprobs),
            "signal": listed(signal),
            "strategy": None if strategy is None else strategy._native.file_text(),
            "min_confidence": min_confidence,
            "min_share": min_share,
            "deadline": deadline,
            "max_question_calls": max_question_calls,
            "max_question_tokens": max_question_tokens,
            "concurrency": count(concurrency, "concurrency"),
            "retries": count(retries, "retries"),
            "timeout": timeout,
        }
        listed_choices = choices if choices is None or isinstance(choices, str) else list(choices)
        self._kind: dict[str, Any] = {
            "answer": answer,
            "choices": listed_choices,
            "field": listed(field),
            "ignore_field": listed(ignore_field),
            "exact": exact,
            "merge_fields": merge_fields,
        }
        self._connect()

    def _connect(self) -> None:
        self._process = os.getpid()
        self._native = _core.Engine(revealed(self._options) | {"rules": rules(**self._kind)})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"} | {"_process": None}

    def __copy__(self) -> "Engine":
        return self  # It never changes, and a copy by pickling would lose its keys.

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        return self

    def _solution(self, solved: bool, result: Any) -> Solution:
        if not solved:
            message, status = result
            if status in (401, 403) and any(key.is_gone() for key in self._keys):
                message += "; this engine was unpickled without its key, so make it here or use OPENAI_API_KEY"
            raise ServerError(message, status)
        completion, problem = map(json.loads, result)
        return Solution(**completion["clr"], completion=completion, problem=problem)

    def _start(self, question: Question, fields: dict[str, Any], notify: Callable[[Any], Any]) -> _core.Solving:
        if self._process != os.getpid():  # Its threads survive neither a fork nor a pickle.
            self._connect()
        if "clr" in fields or fields.get("n") not in (None, 1) or fields.get("stream"):
            raise ClrError("a question gets one whole reply, so it takes no `n`, `stream` or `clr`")
        functions = list(self._functions)
        if isinstance(question, str):
            return self._native.start(question, as_json(fields), functions, notify)
        request = dict(question) if isinstance(question, Mapping) else {"messages": list(question)}
        return self._native.start(None, as_json(request | fields), functions, notify)

    def _call(self, scoring: _core.Scoring) -> Any:
        return self._functions[scoring.name](json.loads(scoring.messages), scoring.reply)

    def _score(self, scoring: _core.Scoring) -> None:
        value = self._call(scoring)
        scoring.answer(asyncio.run(value) if inspect.iscoroutine(value) else value)

    async def _ascore(self, scoring: _core.Scoring) -> None:
        value = await asyncio.to_thread(self._call, scoring)
        scoring.answer(await value if inspect.isawaitable(value) else value)

    def solve(self, question: Question, **fields: Any) -> Solution:
        """Solve a plain question, a list of messages, or a whole request. Ctrl-C cancels its calls.

        `fields`, such as `tools` or `temperature`, go into each request for a sample as they are. A request with
        side effects, such as an MCP tool, is sent once.

        Raises:
            ServerError: If no sample could be had.
        """
        events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        solving = self._start(question, fields, events.put)
        threads = ThreadPoolExecutor()
        try:
            while True:
                try:
                    event = events.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(event, _core.Scoring):
                    threads.submit(self._score, event).add_done_callback(events.put)
                elif isinstance(event, Future):
                    event.result()
                else:
                    return self._solution(*event)
        finally:
            solving.cancel()
            threads.shutdown(wait=False, cancel_futures=True)

    async def asolve(self, question: Question, **fields: Any) -> Solution:
        """`solve` for asyncio. Cancelling it cancels its calls."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Any] = asyncio.Queue()
        solving = self._start(question, fields, lambda event: loop.call_soon_threadsafe(events.put_nowait, event))
        tasks: list[asyncio.Task[None]] = []
        try:
            while True:
                event = await events.get()
                if isinstance(event, _core.Scoring):
                    tasks.append(asyncio.create_task(self._ascore(event)))
                    tasks[-1].add_done_callback(events.put_nowait)
                elif isinstance(event, asyncio.Task):
                    event.result()
                else:
                    return self._solution(*event)
        finally:
            solving.cancel()
            for task in tasks:
                task.cancel()
