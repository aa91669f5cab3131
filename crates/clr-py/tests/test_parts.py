"""The vote on answers that seldom match. All replies are invented."""

import json

import clr_vote
import pytest

TICKETS = [{"team": "technical", "why": "Bug."}] + [
    {"team": "billing", "why": f"They were charged {times} times."} for times in (2, 3, 4)
]


@pytest.mark.parametrize("kind", [None, "json", "auto"])
def test_objects_are_voted_on_field_by_field(kind):
    result = clr_vote.vote(TICKETS, answer=kind)
    assert result.original["team"] == "billing"
    assert result.votes == 1
    assert 0 < result.agreement < 1
    assert result.trajectories[0].removed_by == "the field team"
    assert result.fields == {"team": 0.75} and result.changed and result.field_tallies[0]["agree"] == 3
    assert clr_vote.vote(TICKETS, answer=kind, field="team").votes == 3
    assert clr_vote.vote(TICKETS, [1.0, 0.2, 0.2, 0.2], answer=kind).index == 0
    assert clr_vote.vote_lazy(TICKETS, lambda index: 0.2 if index else 1.0, answer=kind).index == 0


def test_numbers_have_no_agreement():
    assert clr_vote.vote(["1", "1", "2"]).agreement is None


def test_a_merged_answer_is_no_sample():
    result = clr_vote.vote(
        [{"a": 9, "b": 2, "c": 3}, {"a": 1, "b": 9, "c": 3}, {"a": 1, "b": 2, "c": 9}], merge_fields=True
    )
    assert json.loads(result.answer) == {"a": 1, "b": 2, "c": 3}
    assert (result.index, result.original, result.votes) == (None, None, 0)


def test_an_ignored_field_that_no_answer_has_is_named():
    with pytest.warns(UserWarning, match='"Why"'):
        clr_vote.vote(TICKETS, ignore_field="Why")


def test_refusals_and_prose_vote_but_earn_nothing():
    refusals = [{"role": "assistant", "content": None, "refusal": f"Rule {n} forbids it."} for n in (1, 2)]
    assert clr_vote.vote([{"role": "assistant", "content": "Paris"}, *refusals], answer="auto").index in (1, 2)
    assert clr_vote.extract_answer(refusals[0], answer="auto") is None
    assert clr_vote.extract_answer("Rivers shape the land. " * 20, answer="text") is None


def test_programs_vote_by_their_outputs(upstream):
    programs = ["return v[0]", "return v[0]", "return max(v)", "return sorted(v)[-1]"]
    assert clr_vote.vote(programs, outputs=[[1, None], [1, None], (3, [2]), [3.0, [2]]]).index == 2
    with pytest.raises(clr_vote.ClrError, match="outputs"):
        clr_vote.vote(programs, outputs=[1, 2, 3, 4])

    def run(_, reply):
        return {"outputs": [1 if reply == "negative" else None]}

    engine = clr_vote.Engine(upstream.url, "toy", adaptive=False, scorers={"run": run})
    assert engine.solve("How is it?").answer == "negative"
