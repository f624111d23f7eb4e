from html.parser import HTMLParser

from wordgrain import Lemmatizer, Tokenizer
from wordgrain.intrinsic import benchmark

MARKUP = "<script>$x$&amp;</script>"


def text_and_tags(result):
    texts, tags, parser = [], set(), HTMLParser()
    parser.handle_data, parser.handle_starttag = texts.append, lambda tag, _: tags.add(tag)
    parser.feed(result._repr_html_())
    assert "background:#" in result._repr_html_() and "script" not in tags and "$x$" not in texts
    return "".join(texts)


def test_results_show_in_colour_and_text_stays_text(tmp_path):
    assert text_and_tags(Tokenizer.load("en").segment(MARKUP)) == MARKUP
    shown = text_and_tags(Lemmatizer.load("en", dictionary={"cats": MARKUP}).annotate("cats <p> ran"))
    assert shown == f"cats{MARKUP}<<pp>>ranrun"
    (tmp_path / "corpus.txt").write_text("Cats ran.")
    assert MARKUP in text_and_tags(benchmark({MARKUP: Tokenizer.load("en")}, corpus=tmp_path / "corpus.txt"))
