"""Files as users save them."""

import pandas as pd
import pytest

from layerwise.cli.labelled import labelled_texts
from layerwise.data.fetch import tables
from layerwise.errors import UserError

CLASSES = ["NEGATIVE", "POSITIVE"]
TEXTS = ['A "fine" film, really; yes', "NA", "007", "two\nlines", " naïve = 1e5 "]
LABELS = [1, 0, 0, 1, 0]
CLEAN = pd.DataFrame({"text": TEXTS, "label": [CLASSES[each] for each in LABELS]})
CSV = CLEAN.to_csv(index=False)


def read(tmp_path, content, name="data.csv", **columns):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return labelled_texts(tables.read_table(tmp_path / name), CLASSES, **columns)


def assert_clean(rows):
    assert (rows["text"].tolist(), rows["label"].tolist()) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CLEAN.to_csv(index=False, sep=";"),
        CLEAN.to_csv(index=False, sep="\t"),
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("text,label", " Text ,LABEL").replace("POSITIVE", "Positive "),
        "\n,\n" + CSV.replace("NA,NEGATIVE\n", "NA,NEGATIVE\n\n,\n") + " , \n",
        "My reviews\n\n" + CSV,
        "Reviews, March\n" + CSV,
        "sep=;\nExport;\n" + CLEAN.to_csv(index=False, sep=";"),
        CLEAN.assign(label=LABELS).to_csv(),
        CLEAN.assign(label=[float(each) for each in LABELS]).to_csv(index=False),
        CLEAN.set_axis(["opinion", "verdict"], axis=1).iloc[:, ::-1].to_csv(index=False),
    ],
)
def test_an_ordinary_csv_reads_as_the_clean_one(tmp_path, content):
    assert_clean(read(tmp_path, content))


def test_the_other_formats_read_as_the_clean_one(tmp_path):
    assert_clean(
        read(
            tmp_path,
            CLEAN.rename(columns=str.title).to_json(orient="records", lines=True) + "\n",
            "data.jsonl",
        )
    )
    assert_clean(read(tmp_path, CLEAN.assign(label=LABELS).to_parquet(), "data.parquet"))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="Reviews", index=False, startrow=2, startcol=1)
        book.sheets["Reviews"]["A1"] = "My reviews"
        book.book.create_sheet("Empty")
    assert_clean(labelled_texts(tables.read_table(tmp_path / "book.xlsx"), CLASSES))


def test_bare_quotation_marks_in_a_tsv_swallow_no_row(tmp_path):
    rows = read(tmp_path, 'text\tlabel\n"so bad\t0\nfine\t1\nreally"\t0\n', "data.tsv")
    assert rows["text"].tolist() == ['"so bad', "fine", 'really"']


def test_a_number_in_json_stays_as_it_was_written(tmp_path):
    assert read(tmp_path, '{"text": 1.50, "label": 0}\n{"text": "b", "label": 1}', "a.jsonl")[
        "text"
    ].tolist() == ["1.50", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "text,label\ngood,positive\n\nbad,negativ\n",
            "Row 4 has the unknown label 'negativ'. Did you mean 'NEGATIVE'",
        ),
        ("text,label\ngood,1\nbad,2\n", "Row 3 has the unknown label '2'"),
        ("text,label\ngood,1\nbad,\nfine,0\n", "Row 3 has no label"),
        ("text,label\ngood,1\n ,0\n", "Row 3 has no text"),
        ("text,label\ngood,1\nfine,1\n", "from 2 to 3, has the label '1'"),
        ("text,label\ngood,1\nbad, very,0\nfine,1\n", "Row 3 .* has 3 cells"),
        ('text,label\ngood,1\n"bad,0\nfine,1\n', "Row 3 .* quotation mark"),
        ("text,label\ngood,1\ncaf\xe9,0\n".encode("cp1252"), "not UTF-8 text, from row 3"),
        ("first,second,label\na b,c d,1\ne f,g h,0\n", "--text-column"),
        ("text,label,class\na,1,0\nb,0,1\n", "--label-column"),
        ("text,Text,label\na,b,1\n", "two columns named 'text'"),
        ("good film,1\nbad film,0\nfine film,1\n", "not a header"),
        ('label,text\n1,"12 inch\n0,bad\n0,was 12"\n1,fine\n0,poor', "row 2 .* look like rows"),
        ("id,label,text,notes\n1,1,good, but slow,\n2,0,bad,\n3,1,ok,", "Row 2 .* has 5 cells"),
        ("just\nlines\n", "a column of texts and a column of labels"),
        ("text,label\n", "holds no rows"),
        (f"text,label\ngood,1\n{'a' * 20_001},0\n", "Row 3 has 20,001 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_its_row(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_a_label_with_a_columns_name_is_not_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("said,intent\nwhy,question\nnice,comment\nok,comment\n")
    assert tables.read_table(tmp_path / "a.csv")["said"].tolist() == ["why", "nice", "ok"]


def test_a_title_above_few_rows_is_no_open_quotation(tmp_path):
    rows = read(tmp_path, 'Report\ntext,label\n"good; fine",1\nbad,0\nok,1')
    assert rows["text"].tolist() == ["good; fine", "bad", "ok"]


def test_half_an_emoji_is_named_with_its_row(tmp_path):
    with pytest.raises(UserError, match=r"Row 1 .* half of a character"):
        read(tmp_path, '{"text": "good \\ud83d", "label": 1}', "a.jsonl")


def test_columns_can_be_named(tmp_path):
    rows = read(tmp_path, "first,second,label\na b,c d,1\ne f,g h,0\n", text_column="Second")
    assert rows["text"].tolist() == ["c d", "g h"]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MOST_BYTES + 2**20)
    with pytest.raises(UserError, match="the limit is 256"):
        tables.read_table(tmp_path / "huge.csv")


def test_several_sheets_are_not_guessed_between(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("Train", "Test"):
            CLEAN.to_excel(book, sheet_name=name, index=False)
    with pytest.raises(UserError, match="Train, Test"):
        tables.read_table(tmp_path / "book.xlsx")
    assert len(tables.read_table(tmp_path / "book.xlsx", "Test")) == 5
