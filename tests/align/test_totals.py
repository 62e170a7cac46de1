import pandas as pd
import pytest

from evalreport.errors import InputError

ROWS = "label,prediction 10,11 12,12.5 9,8 20,18 15,16"
LONGER = ROWS.removeprefix("label,prediction")


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a": "id,label,prediction 1,1,2 2,3,3 Total,4,5"}, "a.csv, line 4"),
        ({"a": "id,label,prediction 1,1,2 2,3,3 MEAN:,2,2.5"}, "a.csv, line 4"),
        ({"a": ROWS + " 66,65.5"}, "a.csv, line 7"),
        ({"a": ROWS + " 66,"}, "a.csv, line 7"),
        ({"a": ROWS + " 66.001,65.499"}, "a.csv, line 7"),
        ({"a": "id,label,prediction a,-1,-2 b,-3,-3 c,-2,-2 d,-4,-4 e,-5,-4 Summe,-15,-15"}, "a.csv, line 7"),
        (
            {"a": "label,prediction 1.17,1.2 2.31,2.03 3.5,3.77 4.02,4.9 5.13,5.01 6.6,6.2 3.788333333,3.851666667"},
            "line 8",
        ),
        ({"a": ROWS + LONGER + " 132,131 13.2,13.1"}, "a.csv, line 12"),
        ({"a": ROWS + LONGER + " 13.2,13.1 132,131"}, "a.csv, line 13"),
        ({"a": ROWS + LONGER + " 132,131 13.2,13.1 9,8 20,18"}, "a.csv, line 12"),
        ({"a": "id,label,prediction Total,4,5 1,1,2 2,3,3"}, "a.csv, line 2"),
        ({"a": "id,label,prediction 1,1,2 2,3,3 All,2,2.5"}, "a.csv, line 4"),
        ({"a": ",label,prediction 0,1,2 1,3,3 75%,2.5,2.75 max,3,3"}, "a.csv, line 5"),
        ({"t": "label 10 12 9 20 15 66", "a": "prediction 1 2 3 4 5 6"}, "t.csv, line 7"),
    ],
)
def test_a_row_of_totals_is_refused(read, files, place):
    with pytest.raises(InputError, match=f"{place}.*row of totals"):
        read("task: regression", **files)


def test_a_total_below_classes_is_no_class(read):
    with pytest.raises(InputError, match='line 5: "Total" looks like a row of totals'):
        read("task: multiclass", a="id,label,prediction r1,0,0 r2,1,2 r3,2,2 Total,3,4")
    assert read("task: multiclass", a="id,label,prediction run,0,0 red,1,2 sky,2,2 total,1,1")[0].rows == 4


def test_totals_are_found_in_any_part(read):
    with pytest.raises(InputError, match=r"1\.csv, line 7.*row of totals"):
        read("task: regression\nmodels: {a: parts}", {"parts/1.csv": ROWS + " 66,65.5", "parts/2.csv": ROWS})


def test_the_totals_of_a_folder_of_parts_are_found(read):
    parts = {"parts/a/1.csv": ROWS, "parts/a/2.csv": ROWS + " 132,131", "parts/b/1.csv": ROWS}
    with pytest.raises(InputError, match=r"a/2\.csv, line 7.*row of totals"):
        read("task: regression\nmodels: {a: parts}", parts)


@pytest.mark.parametrize(
    "rows",
    [
        "label,prediction 1,1 2,2 3,3",
        "label,prediction 0,0 0,0 1,1 0,0 1,1 0,0 2,2",
        "label,prediction 1,1 -1,-1 2,2 -2,-2 1,1 1,1",
        ROWS + " 66,20",
        ROWS + " 67,66",
        "label,prediction 1,1 2,2 3,3 4,4 5,5 3,3",
        "label,prediction 1,1 0,0 1,1 1,1 0,0 1,1 0,0 1,1 1,1 0.666666666667,0.666666666667",
        ROWS + " 66,65.5 10,10",
        "label,prediction 132,131" + 2 * LONGER,
        "id,label,prediction total,1,1 Ann,2,2 Max,3,3",
    ],
)
def test_a_sum_by_chance_is_data(read, rows):
    assert read("task: regression", a=rows)[0].rows == rows.count(" ")


@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("index", ["", "Unnamed: 0", "index"])
def test_an_unnamed_index_may_call_a_row_the_mean(read, task, index):
    rows = f"{index},label,prediction\n0,0,0\n1,2,2\nmean,1,1\n"
    with pytest.raises(InputError, match=r'line 4: "mean" looks like a row of totals'):
        read(f"task: {task}", a=rows)
    assert read(f"task: {task}", a=rows + "3,1,1\n")[0].rows == 4


@pytest.mark.parametrize("where", ["", "where: {split: test}"])
@pytest.mark.parametrize("ending", ["csv", "parquet", "feather"])
def test_the_index_is_looked_at_in_any_format_and_among_chosen_rows(read, tmp_path, ending, where):
    def saved(index):
        frame = pd.DataFrame({"split": ["train", "test", "test"], "label": [0, 2, 1], "prediction": 1}, index=index)
        getattr(frame, f"to_{ending}")(tmp_path / f"a.{ending}")
        return read(f"task: regression\nmodels: {{a: a.{ending}}}\n{where}")

    with pytest.raises(InputError, match='"mean" looks like a row of totals'):
        saved(["x", "y", "mean"])
    assert saved(["x", "mean", "y"])[0].rows == (2 if where else 3)


def test_a_mean_that_where_leaves_out_does_no_harm(read):
    rows = ",split,label,prediction 0,test,0,0 1,test,2,2 mean,,1,1"
    assert read("task: regression\nwhere: {split: test}", a=rows)[0].rows == 2
