from datetime import date

import pytest

from automemory.text.named_days import named_span

TODAY = date(2026, 12, 26)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("12月16日聊了什么", "2026-12-16", "2026-12-16"),
        ("十二月十六日聊了什么", "2026-12-16", "2026-12-16"),
        ("十月二十一号订的什么", "2026-10-21", "2026-10-21"),
        ("十二月三十号去了哪里", "2025-12-30", "2025-12-30"),
        ("三月份的预算", "2026-03-01", "2026-03-31"),
        ("一月一次的例会，3月5日那次", "2026-03-05", "2026-03-05"),
        ("2024年二月的账单", "2024-02-01", "2024-02-29"),
        ("十五天前说的方案", "2026-12-11", "2026-12-11"),
        ("两周前说的方案", "2026-12-07", "2026-12-13"),
        ("the plan from three days ago", "2026-12-23", "2026-12-23"),
        ("what happened on Dec 16?", "2026-12-16", "2026-12-16"),
    ],
)
def test_a_question_names_its_days_in_digits_or_words(question, first, last):
    assert named_span(question, TODAY)[0] == (date.fromisoformat(first), date.fromisoformat(last))


@pytest.mark.parametrize("question", ["一月一次的例会", "五月天的演唱会", "二月三十日", "may I see the plan?"])
def test_what_only_looks_like_a_date_names_no_days(question):
    assert named_span(question, TODAY)[0] is None
