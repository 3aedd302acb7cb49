"""Words, TF-IDF and keywords, and which columns count as free text."""

import numpy as np
import pytest

from app.core.text.keywords import keywords
from app.core.text.tfidf import Tfidf
from app.core.text.words import words_of
from app.core.types import silent
from tests.support.core import prepared
from tests.support.samples import TOPICS, texts

TEXTS, GROUPS = texts(0, 240)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("My CARD's ﬁne, 2x!", ["my", "card", "fine", "2x"]),
        ("Größe, счёт", ["größe", "счёт"]),
        ("银行卡 ok", ["银行", "行卡", "ok"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("🙂 !", []),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_of(text) == words


def test_texts_on_one_topic_lie_together_and_unknown_ones_apart_from_all():
    encoder = Tfidf.from_state(Tfidf.of(TEXTS).state())
    rows = encoder.encode([*TEXTS, "", "zebra"], silent)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)
    likeness = rows[:-2] @ rows[:-2].T
    assert likeness[GROUPS[:, None] == GROUPS].min() > likeness[GROUPS[:, None] != GROUPS].max()
    assert rows[-1].tolist() == rows[-2].tolist()
    assert not (rows[:-2] @ rows[-1]).any()


def test_a_clusters_keywords_are_its_own_and_not_the_common_ones():
    found = keywords([TEXTS], np.arange(len(TEXTS)), GROUPS)
    assert [set(words[:8]) for words in found] == [set(topic.split()) for topic in TOPICS]


def test_sentences_are_text_but_names_codes_and_set_answers_are_not():
    n = len(TEXTS)
    columns = {
        "note": TEXTS,
        "name": [f"Ann Mary Smith{row}" for row in range(n)],
        "link": [f"https://example.org/a/b/c/{row}" for row in range(n)],
        "answer": ["i would buy it again", "i would not buy it again"] * (n // 2),
    }
    preparation, _ = prepared(columns, prepare="auto")
    used = {source.name: source.type for source in preparation.encoder.sources}
    assert used == {"note": "text", "answer": "category"}
