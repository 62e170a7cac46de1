import json
import pickle
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalreport.config.schema import FileKeys
from evalreport.files import text_blocks
from evalreport.files.formats import parquet, workbook
from evalreport.files.locations import list_parts
from evalreport.files.sources import read_part
from tests.files.reading import KINDS, ROWS, read, refusal, rows, saved

FRAME = pd.DataFrame(ROWS, columns=list(KINDS))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def book(folder, *sheet_rows):
    made = openpyxl.Workbook()
    made.active.append(["Nothing here"])
    sheet = made.create_sheet("Results")
    for row in sheet_rows:
        sheet.append(row)
    made.save(folder / "a.xlsx")
    return made


@pytest.mark.parametrize("orient", ["records", "split", "columns", "index", "table"])
def test_json_in_each_of_pandas_layouts(tmp_path, orient):
    assert rows(saved(tmp_path, FRAME.to_json(orient=orient), "a.json")) == ROWS


def test_json_as_columns_or_as_lines(tmp_path):
    assert rows(saved(tmp_path, json.dumps(FRAME.to_dict("list")), "a.json")) == ROWS
    assert rows(saved(tmp_path, FRAME.to_json(orient="records", lines=True), "a.json")) == ROWS
    assert "differ in length" in refusal(lambda: saved(tmp_path, '{"id": [1, 2], "label": [1]}', "a.json"))


@pytest.mark.parametrize("odd", [{}, {"note": "x"}], ids=["uniform", "mixed types"])
def test_json_lines_keep_values_as_written(tmp_path, odd):
    content = lines(
        {"id": "2024-01-02T00:00", "out": {"label": "NA", "p": [1, 0.5]}, "note": 1},
        {"id": "2024-01-03T00:00", "out": None} | odd,
    )
    table = saved(tmp_path, content, "a.jsonl", {"id": "id", "out.label": "category", "out.p": "text"})
    assert table.ids("id").to_pylist() == ["2024-01-02T00:00", "2024-01-03T00:00"]
    assert table.categories("out.label").to_pylist() == ["NA", None]
    assert table.number_lists("out.p").to_pylist() == [[1, 0.5], None]


def test_json_lines_may_change_types_and_keys_on_the_way(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 40)
    content = lines({"id": 1, "label": 1}, {"id": 2**70 + 1, "label": True}, {"id": "x", "label": "a", "score": "0.5"})
    table = saved(tmp_path, "\n" + content.replace("\n", "\n\n"), "a.jsonl")
    assert rows(table) == [("1", "1", None), (str(2**70 + 1), "true", None), ("x", "a", 0.5)]
    assert str(table.where(2)) == "a.jsonl, line 6"


@pytest.mark.parametrize("last", ['{"id": 2, "lab', "[1, 2]", "null", '{"id": 2} {"id": 3', "[" * 100_000])
def test_a_broken_json_line_is_named(tmp_path, last):
    assert "a.jsonl, line 2" in refusal(lambda: saved(tmp_path, '{"id": 1}\n' + last, "a.jsonl"))


@pytest.mark.parametrize("ending", ["parquet", "feather"])
def test_a_named_pandas_index_is_a_column(tmp_path, ending):
    frame = FRAME.drop(columns="id").set_axis(pd.RangeIndex(1, 4, name="id"))
    getattr(frame, f"to_{ending}")(tmp_path / f"a.{ending}")
    assert rows(read(tmp_path, f"a.{ending}")) == ROWS


def test_parquet_reads_only_wanted_columns_and_keeps_long_ids(tmp_path):
    stored = {"id": [2**62 + 1, None], "out": [{"p": 0.5, "q": 1}] * 2, "other": [1, 2]}
    pq.write_table(pa.table(stored), tmp_path / "a.parquet")
    table = read(tmp_path, "a.parquet", {"id": "id", "out.p": "number"})
    assert (table.header, table.columns.column_names) == (("id", "out.p", "out.q", "other"), ["id", "out.p"])
    assert table.ids("id").to_pylist() == stored["id"]


def test_a_parquet_value_that_fails_its_checksum_is_refused(tmp_path):
    stored = FRAME.to_parquet(compression=None, write_statistics=False, write_page_checksum=True)
    flipped = stored.replace(np.float64(0.25).tobytes(), np.float64(0.75).tobytes())
    assert rows(saved(tmp_path, stored, "a.parquet")) == ROWS
    assert "a.parquet: the file is damaged" in refusal(lambda: saved(tmp_path, flipped, "a.parquet"))


def test_row_groups_can_be_read_in_another_process(tmp_path):
    FRAME.drop(columns="id").set_axis(pd.RangeIndex(1, 4, name="id")).to_parquet(tmp_path / "a.pq", row_group_size=2)
    groups = pickle.loads(pickle.dumps(parquet.row_groups(list_parts("a.pq", tmp_path)[0])))
    assert [count for _, count in groups] == [2, 1]
    table = pickle.loads(pickle.dumps(read_part(groups[1][0], FileKeys(), KINDS.get)))
    assert (rows(table), str(table.where(0))) == (ROWS[2:], "a.pq, row 3")


@pytest.mark.parametrize("ending", ["parquet", "feather", "excel"])
def test_a_cut_off_container_is_refused(tmp_path, ending):
    path = tmp_path / f"a.{ending}".replace("excel", "xlsx")
    getattr(FRAME, f"to_{ending}")(path)
    assert "damaged" in refusal(lambda: saved(tmp_path, path.read_bytes()[:-30], path.name))


def test_an_untidy_sheet(tmp_path):
    header = [None, " id", "label", "score", "day"]
    body = [[None, *row, day] for row, day in zip(ROWS, [date(2024, 5, 3), datetime(2024, 5, 4), "soon"], strict=True)]
    book(tmp_path, [], ["Score"], header, body[0], [], header, *body[1:])
    table = read(tmp_path, "a.xlsx", KINDS | {"day": "category"}, sheet="results")
    assert rows(table) == ROWS
    assert table.categories("day").to_pylist() == ["2024-05-03", "2024-05-04", "soon"]
    assert str(table.where(1)) == "a.xlsx, row 7"
    assert "one of: Sheet, Results" in refusal(lambda: read(tmp_path, "a.xlsx", sheet="Other"))


def test_the_sheet_with_the_columns_is_named(tmp_path):
    book(tmp_path, ["id"], [1])
    assert 'set `sheet: "Results"`' in refusal(lambda: read(tmp_path, "a.xlsx"))


def test_an_id_that_a_workbook_rounded_is_refused(tmp_path):
    book(tmp_path, ["id"], [1234567890123456789])
    assert "row 2: the id" in refusal(lambda: read(tmp_path, "a.xlsx", sheet="Results"))


def test_a_workbook_past_the_limits_is_refused(tmp_path, monkeypatch):
    made = book(tmp_path, ["id"], [1])
    made.active["XFD1000000"] = "stray"
    made.save(tmp_path / "a.xlsx")
    assert "reaches XFD1000000" in refusal(lambda: read(tmp_path, "a.xlsx"))
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 100)
    assert "unpacks to" in refusal(lambda: read(tmp_path, "a.xlsx"))


@pytest.mark.parametrize("stored", [lambda a: a, np.asfortranarray, lambda a: a.astype(">f4"), np.float16])
def test_npy_as_columns_or_as_lists(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored(np.array([[0.25, 0.75], [0.5, 0.5], [1, 0]])))
    assert read(tmp_path, "a.npy", header=["other", "score"]).numbers("score").to_pylist() == [0.75, 0.5, 0]
    assert read(tmp_path, "a.npy", header=["score"]).number_lists("score").to_pylist()[0] == [0.25, 0.75]
    assert "width is 2" in refusal(lambda: read(tmp_path, "a.npy", header=["a", "b", "c"]))
    assert "damaged" in refusal(lambda: saved(tmp_path, (tmp_path / "a.npy").read_bytes()[:-1], "a.npy"))


@pytest.mark.parametrize("names", [["cat", "", "e"], ["cat", "", "é"]])
def test_npy_of_text(tmp_path, names):
    np.save(tmp_path / "a.npy", np.array(names))
    assert read(tmp_path, "a.npy", header=["label"]).text("label").to_pylist() == ["cat", None, names[2]]


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"a": 1}]))
    assert "pickled" in refusal(lambda: read(tmp_path, "a.npy", header=["label"]))
    assert "pickle" in refusal(lambda: saved(tmp_path, pickle.dumps(FRAME), "a.pkl"))


def test_a_stored_number_is_not_reread_beside_a_decimal_comma(tmp_path):
    both = lines({"score": 12.125}, {"score": "13,5"})
    assert saved(tmp_path, both, "a.jsonl").numbers("score").to_pylist() == [12.125, 13.5]
    pd.DataFrame({"score": [12.125]}).to_parquet(tmp_path / "part1.parquet")
    pd.DataFrame({"score": ["13,5"]}).to_parquet(tmp_path / "part2.parquet")
    assert read(tmp_path, "part*.parquet").numbers("score").to_pylist() == [12.125, 13.5]


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    pd.DataFrame({"label": list("xxy"), "id": [1, 2, 3], "score": 0.5}).set_index(["label", "id"]).to_excel(
        tmp_path / "a.xlsx"
    )
    assert read(tmp_path, "a.xlsx").categories("label").to_pylist() == list("xxy")


def test_a_row_of_error_cells_is_no_blank_row(tmp_path):
    book(tmp_path, ["label", "score"], ["cat", 1], ["#N/A", "#DIV/0!"])
    assert 'row 3, column "score": "#DIV/0!"' in refusal(
        lambda: read(tmp_path, "a.xlsx", sheet="Results").numbers("score")
    )


def test_a_repeated_key_of_a_json_document_is_refused(tmp_path):
    assert '"a" is repeated' in refusal(lambda: saved(tmp_path, '{"a": {"score": 1}, "a": {"score": 0}}', "a.json"))


@pytest.mark.parametrize("orient", ["split", "columns", "index"])
def test_pandas_index_in_json_is_a_column(tmp_path, orient):
    content = FRAME.set_index("id").to_json(orient=orient)
    assert saved(tmp_path, content, "a.json", KINDS | {"index": "id"}).ids("index").to_pylist() == [1, 2, 3]


def test_durations_are_in_seconds(tmp_path):
    content = pd.DataFrame({"score": pd.to_timedelta([1.5], "s").as_unit("ms")}).to_parquet()
    assert saved(tmp_path, content, "a.parquet").numbers("score").to_pylist() == [1.5]


def test_parts_may_hold_lists_of_different_objects(tmp_path):
    (tmp_path / "1.jsonl").write_text(lines({"label": [{"a": 1}]}))
    (tmp_path / "2.jsonl").write_text(lines({"label": [{"a": 1, "b": "x"}]}))
    assert "x" in read(tmp_path, "*.jsonl").text("label")[1].as_py()


def test_float16_is_read_as_it_prints(tmp_path):
    halves = np.array([0.1, 0.7, np.nan], np.float16)
    np.save(tmp_path / "a.npy", halves)
    np.save(tmp_path / "b.npy", halves[None])
    expected = [np.float32(0.1), np.float32(0.7), None]
    for source in ("a.npy", halves, pd.DataFrame({"score": halves})):
        assert read(tmp_path, source).numbers("score").to_pylist() == expected
    assert read(tmp_path, "b.npy").number_lists("score").to_pylist() == [expected]


@pytest.mark.parametrize("ending", ["parquet", "feather"])
def test_periods_are_text_whether_or_not_pandas_is_loaded(tmp_path, ending):
    frame = pd.DataFrame({"label": pd.PeriodIndex(["2024-05", None, "2024-06"], freq="M")})
    getattr(frame, f"to_{ending}")(tmp_path / f"a.{ending}")
    expected = ["2024-05", None, "2024-06"]
    assert read(tmp_path, f"a.{ending}").text("label").to_pylist() == expected
    script = (
        "import pathlib; from evalreport.files.sources import read_table, FileKeys\n"
        f"table = read_table('a.{ending}', FileKeys(), pathlib.Path({str(tmp_path)!r}), lambda name: 'category')\n"
        f"assert table.text('label').to_pylist() == {expected}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_sparks_times_reach_the_year_9999(tmp_path):
    table = pa.table({"label": [datetime(9999, 12, 31), datetime(1, 1, 2)]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(tmp_path, "a.parquet").text("label").to_pylist() == ["9999-12-31", "0001-01-02"]


def test_sparks_vector_goes_by_its_own_name(tmp_path):
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": [0.5, 0.25, 0.25]},
        {"type": 0, "size": 3, "indices": [2], "values": [1.0]},
    ]
    pq.write_table(pa.table({"score": vectors}), tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(lines(*({"score": vector} for vector in vectors)))
    for source in ("a.parquet", "a.json", pa.table({"score": vectors})):
        table = read(tmp_path, source)
        assert table.columns.column_names == ["score"]
        assert table.number_lists("score").to_pylist() == [[0.5, 0.25, 0.25], [0, 0, 1]]


def test_feather_v1_is_named(tmp_path):
    assert "Feather V1" in refusal(lambda: saved(tmp_path, b"FEA1" + bytes(20) + b"FEA1", "a.feather"))


def test_a_typed_column_may_stand_twice_with_equal_values(tmp_path):
    def twice(second):
        pq.write_table(pa.table([[0.5, np.nan], second], names=["score", "score"]), tmp_path / "a.parquet")
        return read(tmp_path, "a.parquet")

    assert twice([0.5, np.nan]).numbers("score").to_pylist() == [0.5, None]
    assert "their values differ" in refusal(lambda: twice([0.5, 0.1]))


def test_a_list_under_the_ending_of_json_lines_is_told_its_own(tmp_path):
    assert "the ending .json." in refusal(lambda: saved(tmp_path, '[\n{"id": 1}\n]\n', "preds.jsonl"))
