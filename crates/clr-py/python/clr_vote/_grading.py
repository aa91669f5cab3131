"""Grades completions against gold answers, and numbers their answers."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ClrError, count
from ._values import as_json, as_text, rules

Grade = Literal["right", "wrong", "no_answer", "could_not_compare"]
_DEFAULT_RULES = rules("math")


def accepted_answers(gold: Any, kind: str) -> list[str]:
    is_a_list = isinstance(gold, list | tuple | set | frozenset) or (isinstance(gold, np.ndarray) and gold.ndim > 0)
    if isinstance(gold, Mapping) or (is_a_list and kind.replace("_", "-") in ("json", "tool-call")):
        return [as_json(gold)]
    items = gold if is_a_list else [gold]
    texts = (as_json(item) if isinstance(item, Mapping | list) else as_text(item) for item in items)
    return [text for text in texts if text is not None]


def _grades(
    completions: Iterable[Any],
    golds: Iterable[Any],
    questions: Iterable[Any] | None,
    threads: int | None,
    *,
    tolerance: float | None = None,
    answer: str = "math",
    choices: Iterable[Any] | None = None,
    field: str | Iterable[str] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    exact: bool = False,
    any_order: bool = False,
) -> list[Grade]:
    if isinstance(completions, str | Mapping) or isinstance(golds, str | Mapping):
        raise ClrError("completions and golds must be lists with an entry for each sample")
    if threads is not None and count(threads, "threads") == 0:
        raise ClrError("threads must be at least 1")
    messages = list(completions)
    accepted = [gold if isinstance(gold, str) else accepted_answers(gold, answer) for gold in golds]
    if len(messages) != len(accepted):
        raise ClrError(f"there are {len(messages)} completions and {len(accepted)} gold answers")
    given = [questions] * len(messages) if isinstance(questions, str) else questions
    asked = [] if given is None else [_core.question_in(question) for question in given]
    if asked and len(asked) != len(messages):
        raise ClrError(f"there are {len(messages)} completions and {len(asked)} questions")
    native = rules(answer or "math", choices, ignore_field, exact, tolerance, any_order=any_order, field=field)
    return native.grade(messages, accepted, asked, threads)


@overload
def grade(completion: Any, gold: Any, *, detail: Literal[False] = False, **options: Any) -> bool: ...
@overload
def grade(completion: Any, gold: Any, *, detail: Literal[True], **options: Any) -> Grade: ...
def grade(completion: Any, gold: Any, *, detail: bool = False, question: Any = None, **options: Any) -> bool | Grade:
    """Whether a completion is right, by the rules of `clr eval`. No output of a model makes it raise.

    Args:
        completion: Text, a message, a list of messages or a chat completion.
        gold: Text, a number, a worked solution that marks its answer, or a list of accepted answers. Where answers
            are JSON or tool calls, a list is one answer.
        detail: Return "right", "wrong", "no_answer" or "could_not_compare" instead of a bool.
        question: Text or a conversation. It may say that the order of a list does not count.
        options: `tolerance` accepts a number within that share of the gold one, or within that much of 0. `answer`,
            `choices`, `field`, `ignore_field`, `any_order` and `exact` are the flags of the same names.
    """
    if options or question is not None or not (isinstance(completion, str) and isinstance(gold, str)):
        [result] = _grades([completion], [gold], [question], 1, **options)
    else:
        result = _DEFAULT_RULES.grade_text(completion, gold)
    return result if detail else result == "right"


def grade_batch(
    completions: Iterable[Any],
    golds: Iterable[Any],
    *,
    detail: bool = False,
    threads: int | None = None,
    question: Iterable[Any] | None = None,
    **options: Any,
) -> list[bool] | list[Grade]:
    """`grade` on each pair, without the GIL and on up to `threads` threads: by default one for each core.

    `question` is one text for all, or a list with an entry for each.
    """
    results = _grades(completions, golds, question, threads, **options)
    return results if detail else [result == "right" for result in results]


def extract_answer(text: Any, *, answer: str = "math", choices: Iterable[Any] | None = None) -> str | None:
    """The final answer in a completion or a message, as written there, or None. Reasoning is ignored."""
    return rules(answer or "math", choices).find(text)


def same_answer(a: str, b: str, **options: Any) -> bool:
    """Whether two answers have the same canonical form. `6` is not `6 cm`, and `x = 3` is `3` but not `y = 3`.

    The options are `answer`, `choices`, `field`, `ignore_field`, `any_order`, `question` and `exact`.
    """
    return rules(options.pop("answer", None) or "math", **options).are_same(a, b)


def cluster_ids(answers: Iterable[Any], **options: Any) -> NDArray[np.int64]:
    """The ids that `vote_batch` takes: equal answers of one problem share a number, and no answer is -1.

    `answers` is one problem's answers, or a row of them for each problem. Short rows are filled up with -1. The
    options are those of `same_answer`, but the default kind is that of `vote`.
    """
    if isinstance(answers, str | Mapping):
        raise ClrError("answers must be a list with an entry for each sample")
    native = rules(options.pop("answer", None), **options)
    items = list(answers.to_numpy() if hasattr(answers, "to_numpy") else answers)
    is_table = bool(items) and all(isinstance(row, list | tuple | np.ndarray) for row in items)
    rows = items if is_table else [items]
    ids = np.full((len(rows), max(map(len, rows))), -1, np.int64)
    for row, own in zip(rows, ids, strict=True):
        texts = {place: text for place, text in enumerate(map(as_text, row)) if text and text.strip()}
        own[list(texts)] = native.cluster(list(texts.values()))
    return ids if is_table else ids[0]
