import pandas as pd
import pyarrow as pa

from tests.made_up import binary_frames, evaluate


def test_fixed_and_broken_rows_are_counted_ranked_and_listed():
    frames = binary_frames()
    old, new = ((frame.score >= 0.5) == frame.label for frame in frames.values())
    result = evaluate("binary", frames, slices=["region"])
    (changes,), broken = result.changes, frames["new"][old & ~new]
    assert (changes["fixed"], changes["broke"]) == ((new & ~old).sum(), len(broken))
    assert {c["slice"]["region"]: c["broke"] for c in changes["slices"]} == broken.region.value_counts().to_dict()
    surest = broken.id[(broken.score - broken.label).abs().nlargest(10).index]
    assert [row["id"] for row in changes["worst"]] == [str(id) for id in surest]
    listed = pa.concat_tables(result.changed_rows()).to_pandas()
    assert set(listed.id[listed.change == "broke"]) == set(broken.id)
    assert len(listed) == (old != new).sum()


def test_other_columns_appear_only_when_named():
    frames = binary_frames()
    assert evaluate("binary", frames).changes[0]["worst"][0]["examples"] == {}
    row = evaluate("binary", frames, examples=["region"]).changes[0]["worst"][0]
    assert row["examples"] == {"region": frames["old"].region[int(row["id"])]}


def test_in_regression_the_largest_new_errors_come_first():
    truth = pd.DataFrame({"id": list("abcd"), "label": 0.0})
    models = {"old": truth.assign(prediction=[0.1, 0.1, 0.1, 3.7]), "new": truth.assign(prediction=[5, -9, 0.2, 0])}
    (changes,) = evaluate("regression", models).changes
    assert (changes["tolerance"], changes["fixed"], [row["id"] for row in changes["worst"]]) == (2, 1, ["b", "a"])
