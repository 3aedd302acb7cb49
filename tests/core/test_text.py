"""Words, TF-IDF and keywords, and which columns count as free text."""

import tracemalloc
import unicodedata
from collections import Counter

import numpy as np
import pytest

from app.core.text.keywords import Terms, keywords
from app.core.text.memory import memory
from app.core.text.occurrences import Occurrences
from app.core.text.stop_words import english
from app.core.text.tfidf import Tfidf
from app.core.text.vocabulary import Vocabulary
from app.core.text.words import words_of
from app.core.types import silent
from tests.support.core import prepared
from tests.support.samples import TOPICS, chinese_texts, texts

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


@pytest.mark.parametrize(
    "marks", ["\u0301\u0316", "\u0f73", "\u0301\uff9e", "\U0001d185\U0001d17b"]
)
def test_a_long_run_of_marks_is_normalised_in_short_pieces(monkeypatch, marks):
    """The time for a piece grows with the square of its length."""
    pieces, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: pieces.append(text) or normalize(form, text)
    )
    assert words_of(f"cafe\u0301 a{marks * 200_000}")[0] == "caf\xe9"
    assert 0 < max(map(len, pieces)) < 50


def test_words_are_counted_as_a_counter_would():
    cells = [*TEXTS, "", *chinese_texts(0, 30, 200)[0]]
    counts = Counter(word for cell in cells for word in dict.fromkeys(words_of(cell)))
    words, found = Occurrences(len(cells), lambda row: words_of(cells[row])).most_common(10**6, 2)
    assert list(zip(words, found, strict=True)) == [
        (word, count) for word, count in counts.most_common() if count >= 2
    ]


@pytest.mark.parametrize(
    "sample", [chinese_texts(0, 60, 300), texts(0, 600)], ids=["long Chinese", "short English"]
)
def test_work_on_texts_takes_no_more_memory_than_its_estimate(sample):
    cells, groups = sample
    rows = np.arange(len(cells))
    # This imports the libraries.
    Tfidf.of(TEXTS[:5], english())
    tracemalloc.start()
    try:
        vectors = Tfidf.of(cells, english()).encode(cells, silent)
        keywords(Terms([cells], ()), rows, groups)
        Vocabulary.of(cells)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= memory([(cells, rows)], [], None) + 2 * vectors.nbytes


def test_texts_on_one_topic_lie_together_and_unknown_ones_apart_from_all():
    encoder = Tfidf.from_state(Tfidf.of(TEXTS, english()).state())
    rows = encoder.encode([*TEXTS, "", "zebra"], silent)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)
    likeness = rows[:-2] @ rows[:-2].T
    assert likeness[GROUPS[:, None] == GROUPS].min() > likeness[GROUPS[:, None] != GROUPS].max()
    assert rows[-1].tolist() == rows[-2].tolist()
    assert not (rows[:-2] @ rows[-1]).any()


def test_a_clusters_keywords_are_its_own_and_not_the_common_ones():
    found = keywords(Terms([TEXTS], ()), np.arange(len(TEXTS)), GROUPS)
    assert [set(words[:8]) for words in found] == [set(topic.split()) for topic in TOPICS]


def test_sentences_are_text_but_names_codes_and_set_answers_are_not():
    n = len(TEXTS)
    columns = {
        "note": TEXTS,
        "name": [f"Ann Mary Smith{row}" for row in range(n)],
        "link": [f"https://example.org/a/b/c/{row}" for row in range(n)],
        "answer": ["i would buy it again", "i would not buy it again"] * (n // 2),
    }
    preparation = prepared(columns, prepare="auto").decisions
    used = {source.name: source.type for source in preparation.encoder.sources}
    described = {source.name: source.type for source in preparation.described.sources}
    assert (used, described) == ({"note": "text"}, {"answer": "category"})
