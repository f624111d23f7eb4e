"""Tables as other programs write them, pipes, folders, and options that would change nothing."""

import csv
import gzip
import io
import random
import re
from pathlib import Path

import pandas
import pytest
from tiny import bpe, invented_language, write_treebank

from wordgrain import Lemmatizer, Tokenizer, WordgrainError
from wordgrain.io.options import InputOptions
from wordgrain.io.readers import read_texts
from wordgrain.lemma.treebank import pairs_of, read_file

SAVED = Path(__file__).parents[1] / "saved"
BENCH = "vocab bench en --method likelihood --no-intervals --format csv"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_r_writes(frame, path, delimiter, row_names):
    """`write.table` quotes all text, escapes quotes by backslashes, and leaves the row names out of the header."""

    def line(cells):
        return (
            delimiter.join("NA" if cell is None else '"{}"'.format(cell.replace('"', '\\"')) for cell in cells) + "\n"
        )

    rows = [[str(at)] * row_names + list(row) for at, row in enumerate(frame.to_numpy(object, na_value=None), 1)]
    Path(path).write_text("".join(map(line, [frame.columns, *rows])))


WRITERS = {
    "pandas": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "pandas with its index": lambda frame, path: frame.to_csv(path, sep="\t"),
    "all quoted, CRLF": lambda frame, path: frame.to_csv(path, sep="\t", quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "R": lambda frame, path: as_r_writes(frame, path, "\t", False),
    "R with row names": lambda frame, path: as_r_writes(frame, path, "\t", True),
}
TEXTS = ['He said "go".', "two\nlines", '"Stop it', "a\tb", '"Whole"', "cats", 'ends in "', '""']


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_quoted_tables_are_read_by_every_reader(command, write):
    write(pandas.DataFrame({"id": list("abcdefgh"), "text": TEXTS}), "texts.tsv")
    assert list(read_texts(["texts.tsv"], InputOptions(field="text"))) == TEXTS
    written = pandas.read_csv(io.StringIO(command("lemmatize texts.tsv --field text")), sep="\t")
    assert written["text"].tolist() == TEXTS and written["lemmas"][5] == "cat"

    pairs = [("geese", "goose"), ('"', '"'), ('5"s', '5"')]
    write(pandas.DataFrame(pairs, columns=["token", "lemma"]), "words.tsv")
    assert Lemmatizer.load("en", dictionary="words.tsv").dictionary == dict(pairs)
    assert pairs_of(read_file("words.tsv", InputOptions())) == [pairs]
    Path("again.tsv").write_text(command("lemmatize words.tsv --dictionary words.tsv"))
    assert pairs_of(read_file("again.tsv", InputOptions())) == [pairs]

    write(pandas.DataFrame([("words", "word s"), ("cats", "cat s")], columns=["word", "segments"]), "gold.tsv")
    quoted = command(f"{BENCH} --morphology gold.tsv")
    Path("gold.tsv").write_text("words\tword s\ncats\tcat s\n")
    assert quoted == command(f"{BENCH} --morphology gold.tsv")


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_missing_values_are_no_lemmas(write):
    rows = [("cats", "cat"), ("ran", None), (None, None), ("dogs", "dog")]
    write(pandas.DataFrame(rows, columns=["form", "lemma"]), "words.tsv")
    assert pairs_of(read_file("words.tsv", InputOptions())) == [rows[:2], rows[3:]]
    with pytest.raises(WordgrainError, match=r"line 3.*not empty"):
        Lemmatizer.load("en", dictionary="words.tsv")


def test_random_tables_of_the_csv_module():
    generator = random.Random(0)
    for _ in range(300):
        rows = [
            ["".join(generator.choices('ab"\t\n ', k=generator.randrange(6))) + "x" for _ in range(3)] for _ in range(4)
        ]
        with Path("a.tsv").open("w", newline="") as file:
            csv.writer(file, delimiter="\t").writerows([["id", "text", "more"], *rows])
        if not any("\t" in cell and "\n" in cell for row in rows for cell in row):  # Those can look like whole rows.
            assert list(read_texts(["a.tsv"], InputOptions(field="text"))) == [row[1] for row in rows]


def test_quotation_marks_that_are_text_stay(command):
    texts = ['"Stop it', 'he said "no" twice', '"One" and "two"', '"Go on', 'please"', '"', "plain", '"Never closed']
    for line in ("{0}\t{1}\n", "{1}\t{0}\n"):
        Path("a.tsv").write_text(table := "".join(line.format(*row) for row in [("id", "text"), *enumerate(texts)]))
        assert list(read_texts(["a.tsv"], InputOptions(field="text"))) == texts
        written = command("lemmatize a.tsv --field text").splitlines()
        assert [row.rpartition("\t")[0] for row in written] == table.splitlines()
    words = [('"', '"'), ("Go", "go"), ('"', "''"), ('""', '""'), ('"a', 'a"')]
    assert pairs_of(read_file(write_treebank(Path("tree.tsv"), [words]), InputOptions())) == [words]


@pytest.mark.parametrize(
    "table",
    [
        "id,token,lemma\n1,geese,goose\n",
        "Lemma;Word\ngoose;geese\n",
        "My own words\n\nsurface\tpos\tlemma\ngeese\tNOUN\tgoose\n",
        "inflected,lemma\ngeese,goose\n",
        "0,1\ngeese,goose\n",
        "# comment\n# and more\ngeese,goose\n",
        "geese\tgoose\tNOUN\r",
    ],
)
def test_headers_mean_the_same_in_a_dictionary_and_a_treebank(table):
    Path("own.txt").write_text(table)
    assert Lemmatizer.load("en", dictionary="own.txt").dictionary == {"geese": "goose"}
    Path("own.tsv").write_text(table.replace(",", "\t").replace(";", "\t"))
    assert pairs_of(read_file("own.tsv", InputOptions())) == [[("geese", "goose")]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("geese goose\n", "one cell"),
        ("geese goose\nmice mouse\n", "one cell"),
        ("geese goose\nmice\tmouse\n", "one cell"),
        ("mice\tmouse\ngeese goose\n", "line 2"),
        ("id\tinflected\tlemma\n1\tgeese\tgoose\n", "must name the columns"),
        ("Went go\nWere be\nmice\tmouse\n", "line 2.*one cell"),
        ("id\tinflected\tbase\nw1\tgeese\tgoose\n", "must name the columns"),
        ("word_id\tword\nw1\tgeese\n", "must name the columns"),
        ("1\tgeese\tNOUN\n2\tmice\tNOUN\n", "numbers the rows"),
        ("word\tcount\ngeese\t12\n", "must name the columns"),
        ("1\tgeese\tgoose\n2\tmice\tmouse\n", "numbers the rows"),
        ("form\tlemma\na\tgeese\tgoose\n", "has 3 cells"),
    ],
)
def test_tables_that_would_be_misread_are_refused(table, message):
    Path("own.tsv").write_text(table)
    for read in (lambda: Lemmatizer.load("en", dictionary="own.tsv"), lambda: read_file("own.tsv", InputOptions())):
        with pytest.raises(WordgrainError, match=message):
            read()


def test_words_that_are_names_of_columns_are_no_header():
    pairs = [("words", "word"), ("lemmata", "lemma"), ("Form", "form"), ("token", "token")]
    for pair in [*pairs, ("txt", "text"), ("texts", "text"), ("wrd", "word"), ("id", "I")]:
        path = write_treebank(Path("own.tsv"), [[pair]])
        assert Lemmatizer.load("en", dictionary=path).dictionary == dict([pair])
        assert pairs_of(read_file(path, InputOptions())) == [[pair]]


TREEBANK = "".join("".join(f"{form}\t{lemma}\n" for form, lemma in one) + "\n" for one in invented_language(60, 0))
MANY = "".join(f"form{number}\tlemma{number}\n" for number in range(100_000))
GOLD = "".join(f"form{number}s\tform{number} s\n" for number in range(70_000))
TEXT = "form0 form99999 cats\n" * 100
ONCE = {
    "lemmatize in.txt --dictionary {}": MANY,
    "lemma count {}": TEXT,
    "tokenize {}": gzip.compress(TEXT.encode()),
    "tokenize in.txt -v {}": (SAVED / "tokenizer-1.json").read_bytes(),
    "tokenize in.txt -v tok.json --method likelihood --fit {}": TEXT,
    "detokenize {}": "300 301\n",
    "lemma eval en {} --input-format tsv": TREEBANK,
    "lemma eval {} tree.tsv --input-format tsv": TREEBANK,
    "lemma train tree.tsv --dev {} --input-format tsv -o model": TREEBANK,
    "lemma check {} --input-format tsv": TREEBANK,
    f"{BENCH} --morphology {{}}": GOLD,
    f"{BENCH} --corpus {{}}": TEXT,
    f"{BENCH} bpe.json other.json --corpus in.txt --fit {{}}".replace("en --method", "--method"): TEXT,
}


@pytest.mark.parametrize("line", ONCE)
def test_a_pipe_works_wherever_a_file_does(command, pipe, line):
    Path("in.txt").write_text(TEXT)
    Path("tree.tsv").write_text(TREEBANK)
    Tokenizer.load(SAVED / "tokenizer-1.json").save("tok.json")
    for name in ("bpe.json", "other.json") if "bpe.json" in line else ():
        Tokenizer.train([TEXT], "bpe", 260).save(name)
    piped = pipe(ONCE[line])
    file = Path(Path(piped).name + ".tsv" * line.startswith("lemma eval {"))
    file.write_bytes(ONCE[line] if isinstance(ONCE[line], bytes) else ONCE[line].encode())
    outputs = [(command(line.format(name)) + command.messages).replace("/dev/fd/", "") for name in (file, piped)]
    words = [re.findall(r"[\w.%]+", output.replace(file.name, "").replace(Path(piped).name, "")) for output in outputs]
    assert words[0] == words[1] != []


def test_pipes_and_shards(command, pipe):
    Path("in.txt").write_text("cats\n")
    for lemma in ("kitty", "puss"):
        command(f"lemmatize in.txt -o out/ --dictionary {pipe(f'cats,{lemma}')}")
        assert Path("out/in.txt").read_text() == f"{lemma}\n"
    command(f"lemmatize {pipe('cats')} {pipe('ran')} -o piped --workers 2")
    assert sorted(path.read_text() for path in Path("piped").glob("[0-9]*")) == ["cat\n", "run\n"]


def test_one_stream_cannot_be_two_inputs(command, pipe):
    assert "only once" in command("lemmatize --dictionary -", "cats\tkitty\n", status=1)
    assert "only once" in command(f"lemmatize {(piped := pipe('a,b'))} --dictionary {piped}", status=1)


@pytest.mark.parametrize(
    "line", ["lemmatize corpus", "tokenize corpus -o out", "vocab train corpus -o a.json --size 256"]
)
def test_links_in_a_folder_are_followed_or_named(command, line):
    for name in ("corpus", "elsewhere"):
        Path(name).mkdir()
        Path(name, "a.txt").write_text(f"{name}\n")
    Path("corpus/more").symlink_to("../elsewhere")
    assert command("lemmatize corpus") == "corpus\nelsewhere\n" and command(line) is not None
    for target, message in [("nowhere", "leads nowhere"), (".", "leads back")]:
        Path("corpus/link").symlink_to(target)
        assert message in command(line, status=1)
        Path("corpus/link").unlink()


@pytest.mark.parametrize(
    "line",
    [
        "tokenize in.txt --seed 1",
        "tokenize in.txt --no-eod",
        "tokenize in.txt --workers 2",
        "tokenize in.txt --fit in.txt --method least_tokens",
        "lemmatize in.jsonl --unit paragraph",
        "detokenize in.ids --field body",
        "lemma scripts tree.tsv --format json",
        "lemma train tree.tsv -o model --checkpoints here",
        "lemma eval tree.tsv tree.tsv --dictionary tree.tsv",
        "vocab train in.txt -o a.json --size 256 --sample-lines 5",
        "vocab export en -o out --field body",
        f"{BENCH} --corpus in.txt --fit in.txt",
        f"{BENCH} --corpus in.txt --dropout 0.5",
    ],
)
def test_an_option_that_changes_nothing_is_named(command, line):
    for name, text in {"in.txt": TEXT, "in.jsonl": '{"text": "a"}', "in.ids": "1", "tree.tsv": TREEBANK}.items():
        Path(name).write_text(text)
    command(line)
    assert "no effect" in command.messages


@pytest.mark.parametrize(
    "line", ["tokenize --lowercase", "tokenize --revision v1", "lemmatize --revision v1", "tokenize --pattern gpt2"]
)
def test_an_option_that_cannot_apply_is_refused(command, line):
    assert "leave" in command(line, status=1)


def test_skipping_many_bad_records_encodes_each_only_a_few_times(command, monkeypatch):
    bpe("a\n", []).save("tok.json")
    encoded, encode_batch = [], Tokenizer.encode_batch
    monkeypatch.setattr(
        Tokenizer, "encode_batch", lambda *args, **more: encoded.append(len(args[1])) or encode_batch(*args, **more)
    )
    assert command("tokenize -v tok.json --on-error skip --format ids", "a\nb\naa\n" * 1000) == "0 1\n0 0 1\n" * 1000
    assert "skipped 1000 bad" in command.messages and "line 2999:" in command.messages and sum(encoded) < 10 * 3000


@pytest.mark.parametrize("between", ["\n", " \r\n", "2\t\n", '2\tan "" in it\n', "2\tfine\t\n\n"])
def test_two_plain_marks_join_no_rows(between):
    Path("a.tsv").write_text(f'id\ttext\n1\t"Stop it\n{between}3\the is 6"\n4\tend\n')
    texts = list(read_texts(["a.tsv"], InputOptions(field="text")))
    assert texts == ['"Stop it', *between.split("\n")[0].split("\t")[1:2], 'he is 6"', "end"]
    Path("own.tsv").write_text('``\t"\nsaid\tXX\n\n”\t"\n')
    assert Lemmatizer.load("en", dictionary="own.tsv").dictionary == {"``": '"', "said": "XX", "”": '"'}


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_under_a_quoted_header_a_cell_may_look_like_rows(quoting):
    texts = ["Results:\nName\tAge", "a\n\nb\tc\nd\te"]
    pandas.DataFrame({"id": [1, 2], "text": texts}).to_csv("a.tsv", sep="\t", index=False, quoting=quoting)
    assert list(read_texts(["a.tsv"], InputOptions(field="text"))) == texts


@pytest.mark.parametrize(("name", "own", "other"), [("a.csv", ";", ","), ("a.csv", "\t", ";"), ("a.tsv", ",", "\t")])
def test_a_row_is_never_taken_for_the_header(name, own, other):
    texts = [f"Call{other} text{other} or write", f"Mice ran{other} cats sat{other} dogs slept"]
    rows = "".join(f"{number}{own}{text}\n" for number, text in enumerate(texts))
    for header in (f"id{own}text", f"Calls\nid{own}text"):
        Path(name).write_text(f"{header}\n{rows}")
        assert list(read_texts([name], InputOptions(field="text"))) == texts
    Path(name).write_text(f"id{own}body\n{rows}")
    with pytest.raises(WordgrainError, match="no header row names"):
        list(read_texts([name], InputOptions(field="text")))


def test_numerals_do_not_number_the_rows():
    Path("own.tsv").write_text("1\tone\tNUM\n2\ttwo\tNUM\n")
    assert Lemmatizer.load("en", dictionary="own.tsv").dictionary == {"1": "one", "2": "two"}


def test_a_title_that_might_be_a_row_is_named():
    Path("own.tsv").write_text("Went go\nmice\tmouse\n")
    with pytest.warns(UserWarning, match="Went go.*left out"):
        assert Lemmatizer.load("en", dictionary="own.tsv").dictionary == {"mice": "mouse"}


def test_a_missing_text_of_r_has_no_lemmas(command):
    Path("r.csv").write_text('"id","text"\n1,NA\n2,"NA"\n')
    assert list(read_texts(["r.csv"], InputOptions())) == ["", "NA"]
    assert command("lemmatize r.csv").splitlines()[1] == "1,NA,"
    Path("plain.csv").write_text('id,text\n"a,b",NA\n')
    assert list(read_texts(["plain.csv"], InputOptions())) == ["NA"]


def test_a_dash_is_never_a_folder(command):
    for write in (Lemmatizer.load("en").save, Tokenizer.load("en").export):
        with pytest.raises(WordgrainError, match="standard output"):
            write("-")
    Path("-").mkdir()
    Path("in.txt").write_text("cats\n")
    assert (
        command("lemmatize in.txt") == command("lemmatize in.txt -o -") == command("lemmatize -", "cats\n") == "cat\n"
    )
    command("lemmatize - -o out", "cats\n")
    assert Path("out").read_text() == "cat\n" and not any(Path("-").iterdir())
