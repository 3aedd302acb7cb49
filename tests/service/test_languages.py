"""Text in any language, with what people's systems wrap around it."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from app.core.text.cleaning import Cleaner

GROUPS = np.arange(80) % 2
ENGLISH = (
    "My {} and the {} is {} with {}",
    "parcel courier depot doorstep late driver",
    "card bank invoice refund fee receipt",
)
LANGUAGES = {
    "German": (
        "Ich habe mit der {} und dem {} auch {} oder {}",
        "paket fahrer lager karton versand kurier",
        "karte rechnung gebühr mahnung konto betrag",
    ),
    "Hindi": (
        "मेरे {} और {} में {} की {} है",
        "पार्सल गोदाम ड्राइवर कूरियर पैकेट देरी",
        "बिल रसीद भुगतान पैसे कटौती खाता",
    ),
    "Tamil": (
        "{} {} {} {}",
        "பார்சல் கிடங்கு ஓட்டுநர் தாமதம் பெட்டி முகவரி",
        "கட்டணம் ரசீது வங்கி பணம் அட்டை கணக்கு",
    ),
    "Japanese": (
        "{}の{}と{}は{}です。",
        "ブラウザ パスワード アカウント ログイン メール ユーザー",
        "トラック 倉庫 配達 住所 荷物 ドライバー",
    ),
    "Thai": ("{}และ{}กับ{}ของ{}", "พัสดุ โกดัง กล่อง จดหมาย ถนน สินค้า", "ธนาคาร บัตร เงิน บัญชี ภาษี ดอกเบี้ย"),
}
NOTICE = "This message is confidential and intended solely for the named recipient, so delete it."
WRAPPINGS = {
    "link": lambda text, row: (
        f"{text} https://www.example.com/share/{row}?source=app&medium=social"
    ),
    "markup": lambda text, row: (
        f'<div class="body"><p style="color: black">{text}&nbsp;</p><br /></div>'
    ),
    "handle": lambda text, row: f"@AcmeSupport @acme_help {text} help@acme.example",
    "notice": lambda text, row: f"{text} {NOTICE}",
}


def texts_in(language, rng):
    form, *topics = language
    return [form.format(*rng.choice(topics[group].split(), 4, replace=False)) for group in GROUPS]


def topics_of(direct, texts, **fields):
    return direct.cluster(
        data=[{"message": text} for text in texts], include=["profiles"], **fields
    )


def assert_are_the_topics(result, language):
    assert adjusted_rand_score(GROUPS, result["labels"][:80]) == 1
    for profile, words in zip(result["profiles"], language[1:], strict=False):
        assert set(profile["keywords"][:6]) == set(words.split())


@pytest.mark.parametrize("name", LANGUAGES)
def test_keywords_are_whole_words_in_any_script(direct, rng, name):
    assert_are_the_topics(topics_of(direct, texts_in(LANGUAGES[name], rng)), LANGUAGES[name])


@pytest.mark.parametrize("name", WRAPPINGS)
def test_what_is_wrapped_around_a_text_is_no_topic(direct, rng, name):
    plain = texts_in(ENGLISH, rng)
    texts = [WRAPPINGS[name](text, row) if row % 4 < 2 else text for row, text in enumerate(plain)]
    result = topics_of(direct, texts, save_as=f"wrapped-{name}")
    assert_are_the_topics(result, ENGLISH)
    bare, wrapped = (
        direct.predict(f"wrapped-{name}", data=[{"message": each[0]}]) for each in (plain, texts)
    )
    assert bare["distances"] == pytest.approx(wrapped["distances"])


def test_a_template_with_little_else_is_kept():
    lines = [
        f"Connection to the server failed while reading data from host 10.0.0.{n}"
        for n in range(50)
    ]
    assert Cleaner.of(lines).clean(lines[0]) == lines[0]


def test_non_answers_are_set_apart_and_hide_nothing(direct, rng):
    texts = [
        *texts_in(ENGLISH, rng),
        *["No comment", "n/a", None, "-", "Nothing to add.", "Not yet"] * 15,
    ]
    result = topics_of(direct, texts, save_as="replies")
    assert_are_the_topics(result, ENGLISH)
    assert result["labels"][80:] == [2] * 90
    [first, *_] = result["candidates"]
    again = topics_of(direct, texts, prepare="auto", method=first["method"], **first["parameters"])
    assert (
        again["labels"] == topics_of(direct, texts, save_as="replies")["labels"] == result["labels"]
    )


def test_a_category_beside_text_is_described_and_not_clustered(direct, rng):
    rows = [
        {"message": text, "branch": str(rng.choice(list("abcdef")))}
        for text in texts_in(ENGLISH, rng)
    ]
    result = direct.cluster(data=rows, include=["profiles", "breakdowns"])
    assert_are_the_topics(result, ENGLISH)
    assert (
        [each["column"] for each in result["breakdowns"]]
        == result["parameters"]["describe"]
        == ["branch"]
    )


def test_given_stop_words_are_no_keywords(direct, rng):
    result = topics_of(direct, texts_in(ENGLISH, rng), stop_words=["Parcel", "fee"])
    assert {"parcel", "fee"}.isdisjoint(
        word for each in result["profiles"] for word in each["keywords"]
    )


def test_lists_of_names_are_not_prose(direct, rng):
    names = [
        f"{first} {last}"
        for first in map("V{}".format, "abcdefghijklmnopqrstuvwxyz")
        for last in map("N{}".format, "abcdefghijklmnopqrstuvwxyz")
    ]
    rows = [
        {"cast": ", ".join(rng.choice(names, 8)), "plot": text} for text in texts_in(ENGLISH, rng)
    ]
    assert {
        each["column"]: each["type"]
        for each in direct.cluster(data=rows)["preparation"]
        if each["used"]
    } == {"plot": "text"}
