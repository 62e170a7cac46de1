"""A folded part holds each unit's main value as its prediction, and the others by name."""

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.decoding import Cells, Decoding, either
from evalreport.align.parts import Part
from evalreport.align.roles import Use
from evalreport.rows import Array


class ItemDecoding(Decoding):
    def outputs(self, part: Part, roles: frozenset[str], classes: Classes) -> dict[Use, Cells]:
        main = part.columns[Use("prediction")].data
        values = {Use("value", name): Cells(column.data) for name, column in part.of("value").items()}
        return {Use("prediction"): Cells(main, either(np.isnan(main)))} | values

    def wrong_answers(self, truth: Array, classes: Classes) -> int:
        return 0

    def gives(self, fields: frozenset[str]) -> frozenset[str]:
        return frozenset({"predicted"})
