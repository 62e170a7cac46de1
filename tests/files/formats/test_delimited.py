import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest

from evalreport.config.schema import FileKeys
from evalreport.files import text_blocks
from evalreport.files.sources import read_table
from tests.files.reading import CLEAN, ROWS, refusal, rows, saved

UNTIDY = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": "# id label score\n1 cat 0.5\n2 NA 0.25\n3 dog nan\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'id,label,score\n1,cat,"0,5"\n2,NA,"0,25"\n3,dog,\n',
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip("\n"),
    "title": 'Score; the 5" set,,\nmodel,label\n\n' + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n2", '\n\n,,\n  \n,\n"","",""\n2') + ",,\n\n",
    "spaces after separators": 'id , label, score\n1, "cat", 0.5\n 2, NA , 0.25 \n3, dog, \n',
    "index": ",id,label,score\n0,1,cat,0.5\n1,2,NA,0.25\n2,3,dog,\n",
    "separators end all lines": CLEAN.replace("\n", ",\n"),
    "separators end the rows": CLEAN.replace("\n", ",\n").replace("score,", "score"),
    "a separator ends the header": CLEAN.replace("score", "score,"),
    "header again": CLEAN.replace("\n3", "\n\ufeffid,label,score\n3"),
    "a quoted tab and break": 'id\tnote\tlabel\tscore\n1\t"a\tb\nc"\tcat\t0.5\n2\t\tNA\t0.25\n3\t\tdog\t\n',
    "quoted breaks": 'id,"my\nnote",label,score\n1,"a\n9,x,cow,1\n",cat,0.5\n2,5" nail,NA,0.25\n3,"Great" film,dog,\n',
    "percentages": "id,label,score\n1,cat,50%\n2,NA,25 %\n3,dog,N/A\n",
    "ids as floats": "id,label,score\n1.0,cat,0.5\n2.0,NA,0.25\n3.0,dog,NaN\n",
    "a read column twice": "score,id,label,score\n0.5,1,cat,0.50\n0.25,2,NA,0.25\n,3,dog,\n",
    "blanks in any case": "id,label,score\n1,cat,0.5\n2,NA,0.25\n3,dog,nA\n",
    "R's write.table": '"label" "id" "score"\n"Fiat 128" "cat" 1 0.5\n"b" "NA" 2 0.25\n"c" "dog" 3 NA\n',
    "R's row names and commas": '"label","id","score"\n"7","cat",1,0.5\n"2","NA",2,0.25\n"9","dog",3,NA\n',
    "R's row names, unquoted": "label\tid\tscore\n1\tcat\t1\t0.5\n2\tNA\t2\t0.25\n3\tdog\t3\t\n",
    "an unread name twice": "x,id,label,score,x\n,1,cat,0.5,\n,2,NA,0.25,\n,3,dog,,\n",
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_reads_like_a_clean_one(tmp_path, content):
    assert rows(saved(tmp_path, content)) == ROWS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CLEAN + "4,cat,0,75\n", "line 5: this row has 4 fields, not 3"),
        ("id,label,score\n1,cat,0,5\n2,dog,0,25\n", "line 2: this row has 4 fields, not 3"),
        ('"n","label","score"\n"a","cat",0,5\n"b","dog",0,25\n', "line 2: this row has 4 fields, not 3"),
        ("label\tid\tscore\nx\tcat\t1\t0.5\ny\tdog\t2\t1\n", "`header: [row, label, …]`"),
        ('id,label,score\n1,"5\\" nail, bent",0.5\n', "`escape: '\\'`"),
        ('id,score,label\n1,0.5,"a \\"b\\""\n2,0.5,"\\"c\\", d"\n', "`escape: '\\'`"),
        (CLEAN + "4,c", "line 5: this row has 2 fields, not 3"),
        ("id,label,score\n1,cat,0.5,\n2,cat,0,75\n", "line 3: this row has 4 fields"),
        ('id,score,label\n1,0.5,"cat\n2,0.5,dog\n', "line 2: a quote"),
        ('id\ttext\tlabel\tscore\n1\t"Yes\tcat\t1\n2\tb\tcat\t1\n3\tend"\tdog\t0\n', "line 2: a quote"),
        ('id,score,label\n1,0.5,"cat\n2,0.5,"dog"\n', "line 2: a quote"),
        ("id,label,score,score\n1,cat,0.5,0.6\n", 'columns 3 and 4 are both named "score"'),
        ('T\n\nid,label,score\n1,"a\nb",0.5\n\n,,\n2,cat,high\n', 'line 8, column "score": "high" is not a number'),
        ('id,label,score\n1,cat,"1,234"\n', '"1,234" is ambiguous'),
        (CLEAN.encode("utf-16"), "`encoding`"),
        (CLEAN.encode("utf-16-le"), "`encoding`"),
        (CLEAN.replace("dog", "é").encode("cp1252"), "line 4: this line is not utf-8 text"),
        ("\n\n", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, expected):
    assert expected in refusal(lambda: rows(saved(tmp_path, content)))


@pytest.mark.parametrize("encoding", ["utf-16", "cp949", "utf-8-sig"])
def test_a_named_encoding_is_used(tmp_path, encoding):
    content = CLEAN.replace("cat", "불량").encode(encoding)
    assert rows(saved(tmp_path, content, encoding=encoding))[0] == (1, "불량", 0.5)


def test_a_row_that_is_blank_only_in_the_wanted_columns_stays(tmp_path):
    assert rows(saved(tmp_path, "note,id,label,score\nkept,,,\n,,,\n")) == [(None, None, None)]


def test_a_row_that_equals_a_header_of_values_stays(tmp_path):
    assert len(saved(tmp_path, "0,1\n0.5,0.5\n0,1\n", kinds={"0": "number", "1": "number"})) == 2
    assert len(saved(tmp_path, "spam\nham\nspam\n", kinds={"spam": "category"})) == 2
    assert len(saved(tmp_path, "spam\nham\nspam\n", kinds={"spam": "category"}, header=["spam"])) == 3
    assert len(saved(tmp_path, "Label\nham\nspam\n", header=["label"])) == 2


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    table = saved(tmp_path, "cheap, good\t1\nbad, sad\t0\n", header=["text", "label"])
    assert table.categories("label").to_pylist() == ["1", "0"]
    assert str(table.where(0)) == "preds.csv, line 1"
    assert saved(tmp_path, '0,5\n""\n0,25\n', header=["score"]).numbers("score").to_pylist() == [0.5, None, 0.25]


@pytest.mark.parametrize("want", [lambda name: None, lambda name: "number"], ids=["no name", "any name"])
def test_without_known_names_the_header_is_found_by_shape(tmp_path, want):
    (tmp_path / "a.csv").write_text("The spring export of 3 May;;\n;a;b\n0;0,1;0,9\n1;0,2;0,8\n")
    assert read_table("a.csv", FileKeys(), tmp_path, want).header == ("a", "b")


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 61)
    expected = [(str(n), f'é\n"{n}', n / 4) for n in range(100)] + [("007", "x", 0.5)]
    lines = [f'{n},"é\r\n""{n}",{n / 4}' for n in range(100)]
    table = saved(tmp_path, "\r\n".join(["id,label,score", *lines, "007,x,50%"]))
    assert rows(table) == expected
    assert [str(table.where(row)) for row in (0, 57, 100)] == [f"preds.csv, line {n}" for n in (2, 116, 202)]


def test_row_names_of_any_kind_are_named_with_header(tmp_path):
    content = "label\tid\tscore\nx\tcat\t1\t0.5\ny\tNA\t2\t0.25\nz\tdog\t3\t\n"
    assert rows(saved(tmp_path, content, header=["row", "label", "id", "score"])) == ROWS


@pytest.mark.parametrize("block_bytes", [47, 1 << 20])
def test_escape_works_inside_quotes_alone(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", block_bytes)
    cells = {r'"5\", bent"': '5", bent', r'"a,\\"': "a,\\", r"C:\new": r"C:\new", '"\\"x\n\\""': '"x\n"', r"\N": r"\N"}
    lines = [f"{n},{cell},0.5" for n, cell in enumerate([*cells] * 3)]
    table = saved(tmp_path, "\n".join(["id,label,score", *lines]), escape="\\")
    assert table.text("label").to_pylist() == [*cells.values()] * 3
    assert str(table.where(14)) == "preds.csv, line 19"


def test_a_cell_may_end_in_a_backslash_without_escape(tmp_path):
    assert rows(saved(tmp_path, 'id,label,score\n1,"C:\\",0.5\n')) == [(1, "C:\\", 0.5)]


def test_a_long_cell_leaves_the_callers_limit_alone(tmp_path):
    assert rows(saved(tmp_path, f"id,label,score,note\n1,cat,0.5,{'x' * 200_000}\n,,,\n")) == ROWS[:1]
    assert csv.field_size_limit() == 131_072


def test_an_endless_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "LONGEST_ROW", 1 << 20)
    assert "line 2: this row is over 1 MB" in refusal(lambda: saved(tmp_path, 'id,label\n1,"' + "2,b\n" * 300_000))


def _zip(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("preds.csv", data)
    return packed.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": _zip,
}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_file_is_read_unless_it_is_cut_off(tmp_path, ending):
    packed = PACKERS[ending](CLEAN.encode())
    assert rows(saved(tmp_path, packed, f"preds.CSV.{ending}")) == ROWS
    assert "damaged" in refusal(lambda: saved(tmp_path, packed[:-6], f"preds.csv.{ending}"))


@pytest.mark.parametrize("labels", [["7", "0", "7"], ["", "10", "1"], ["1", "/", ":"], ["1", " ", "0"]])
def test_single_digits_are_classes_like_any_other(tmp_path, labels):
    text = "id,label,score\n" + "".join(f"{row},{label},0.5\n" for row, label in enumerate(labels))
    read = saved(tmp_path, text).categories("label")
    assert read.to_pylist() == [label.strip() or None for label in labels]
    assert set(read.dictionary.to_pylist()) == {label for label in labels if label.strip()}
