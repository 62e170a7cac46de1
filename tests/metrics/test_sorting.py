import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.metrics.sorting import argsort

# Neighbouring floats beside far ones are what the packed keys cannot tell apart.
near = st.integers(0, 40).map(lambda steps: 1 + steps * 2.0**-52)


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.tuples(st.floats(allow_nan=False) | near, st.booleans()), max_size=60))
def test_argsort_orders_by_mark_then_value(rows):
    values, marks = np.array([value for value, _ in rows]), np.array([mark for _, mark in rows], bool)
    order, ordered = argsort(values, marks)
    assert sorted(order) == list(range(len(rows)))
    assert list(zip(marks[order], ordered, strict=True)) == sorted((mark, value) for value, mark in rows)
    assert (values[order] == ordered).all()
