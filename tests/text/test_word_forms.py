import random

import pytest

from automemory.text.terms import terms


@pytest.mark.parametrize(
    "forms",
    [
        "Zürich zurich ZÜRICH Zu\u0308rich",
        "résumés resume",
        "Łódź lodz",
        "Straße strasse",
        "İzmir izmir",
        "Nguyễn nguyen",
        "부산 부산에서 부산으로 부산까지는 부산의",
        "고양이 고양이가 고양이를 고양이들에게",
        "집 집에 집이 집은",
        "회의 회의가 회의에서 회의입니다",
        "예약 예약했습니다 예약을",
        "Docker docker를 Docker에서",
        "машина машины машину машиной маши\u0301на",
        "ёлка елки",
        "δρόμος δρόμου δρομος",
        "مدرسة المدرسة",
        "किताब किताबें किताबों",
        "りんご リンゴ ﾘﾝｺﾞ",
    ],
)
def test_the_forms_of_a_word_have_the_same_terms(forms):
    first, *others = forms.split()
    assert terms(first)
    assert [terms(form) for form in others] == [terms(first)] * len(others)


@pytest.mark.parametrize("pair", ["치과 치", "나이 나", "회의 회로", "стол стул", "かき かぎ", "मेल माल"])
def test_words_that_only_look_alike_stay_apart(pair):
    first, second = pair.split()
    assert terms(first) != terms(second)


def test_english_and_chinese_keep_their_terms():
    assert terms("Running the tests — 数据库") == ["run", "test", "数", "据", "库", "数据", "据库"]


def test_no_term_is_empty_or_holds_a_space():
    chance = random.Random(1)
    letters = "aéßİıё\u0301яς에서이가들은ـًالकिंாアｱー数1_ "
    for _ in range(2000):
        text = "".join(chance.choices(letters, k=chance.randint(1, 6)))
        assert all(term.split() == [term] for term in terms(text)), text
