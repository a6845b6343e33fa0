"""Parka gives Hudi's answer to every kind of query, on each table in `recipes`."""

from collections.abc import Iterable

import pytest
from harness.files import WRITE_ACTIONS
from harness.parka import Parka, ParkaError
from harness.rows import assert_same
from recipes import CASES
from recipes.answers import Answers, Query


def cases(*, refused: bool) -> list:
    return [
        pytest.param(case, id=case.name, marks=() if case.is_default else pytest.mark.full)
        for case in CASES.values()
        if bool(case.refusal) == refused
    ]


@pytest.fixture(scope="module", params=cases(refused=False))
def answers(request, sparks, tmp_path_factory) -> Answers:
    case = request.param
    return Answers(case.write(sparks, tmp_path_factory.mktemp(case.name) / "table"))


def check(answers: Answers, queries: Iterable[Query]) -> None:
    parka = Parka(answers.table.path)
    for query in queries:
        assert_same(parka.query(*query.args), query.rows, " ".join(parka.command(*query.args)))


def test_latest(answers):
    check(answers, answers.latest())


def test_time_travel(answers):
    check(answers, answers.time_travel())


def test_changes(answers):
    check(answers, answers.changes())


def test_cdc(answers):
    check(answers, answers.cdc())


def test_filters(answers):
    check(answers, answers.filters())


def test_timeline(answers):
    files = answers.table.files
    shown = {entry["instant"]: entry for entry in Parka(files.table).timeline()}
    for instant in files.completed(*WRITE_ACTIONS, "clean", "rollback"):
        assert shown[instant.time]["completed"] == instant.completed
    assert sorted(time for time in shown if not shown[time].get("completed")) == files.pending()


@pytest.mark.parametrize("case", cases(refused=True))
def test_refusal_names_its_cause(case, sparks, parka):
    case.write(sparks, parka.path)
    with pytest.raises(ParkaError, match=case.refusal):
        parka.read()
