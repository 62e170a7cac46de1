"""Generated populations with two models each, from which the coverage study draws its test sets."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit, softmax

from evalreport.analysis.evaluate import analyse
from evalreport.config import load
from evalreport.engine.rowset import LocalRows
from evalreport.predictions import Model, Predictions, Slices
from evalreport.rows import Output, Rows
from evalreport.tasks.ranking.decoding import CHARTED
from evalreport.tasks.ranking.metrics import PRIMARY, Judged, computed
from evalreport.tasks.scored.decoding import BEYOND_0_TO_1, NO_MARK

PROVENANCE = {"time": "2000-01-01T00:00:00Z"}
GROUP_SHIFTS = np.array([0, 0.5, 1.2])  # of the logits, in three protected groups


def profit(rows):
    label, prediction = rows["label"].to_numpy(), rows["prediction"].to_numpy()
    return rows["amount"].to_numpy() * (label & prediction) - 10 * prediction


def share_lost(rows):
    at_stake = rows["amount"].to_numpy() * rows["label"].to_numpy() * np.asarray(rows.get("weight", 1))
    return at_stake @ ~rows["prediction"].to_numpy() / max(at_stake.sum(), 1)


REVIEW = {
    "metrics": ["recall@fpr=0.05", "precision@10%", "recall@10%", "lift@30%"],
    "fairness": ["part"],
    "custom": {
        "profit": {"function": profit, "columns": ["amount"], "better": "higher"},
        "share_lost": {"function": share_lost, "columns": ["amount"], "better": "lower"},
    },
}


@dataclass(frozen=True)
class World:
    task: str
    name: str
    share: float = 0.3  # of positives
    classes: int = 4
    ties: bool = False
    weights: bool = False
    groups: bool = False
    group_size: int = 5
    likeness: float = 0.8  # how much of each model's noise all models share; its square is their correlation
    heavy_tails: bool = False
    samples: int = 1  # of a scored item; 0 for a judge's mark from 1 to 10
    review: bool = False  # with the metrics that a binary config must ask for
    skills: tuple[float, ...] = (1.5, 2.0)

    def config(self, **keys):
        names = {f"m{i}": "unread.csv" for i in range(len(self.skills))}
        extra = {"binary": {"costs": {"fp": 1, "fn": 5}}, "multiclass": {"top_k": 2}}.get(self.task, {})
        if self.task == "regression":
            extra = {"measures": {"ms": ["mean", "median", "p95"]}}
        if self.task == "scored" and self.samples > 1:
            extra = {"metrics": ["pass@3", "pass^3"]}
        return load({"task": self.task, "models": names} | extra | (REVIEW if self.review else {}) | keys)

    def noise(self, rng, *shape):
        """Rows of one group share half of their variance."""
        own = rng.normal(size=shape)
        if not self.groups:
            return own
        shared = rng.normal(size=(-(-shape[0] // self.group_size), *shape[1:])).repeat(self.group_size, axis=0)
        return (own + shared[: shape[0]]) / np.sqrt(2)

    def signals(self, rng, *shape):
        """Each model's noise. The models err alike, as real ones do."""
        shared = self.noise(rng, *shape)
        return [self.likeness * shared + np.sqrt(1 - self.likeness**2) * self.noise(rng, *shape) for _ in self.skills]

    def draw(self, rng, rows):
        truth, outputs = getattr(self, f"_{self.task}")(rng, rows)
        units = rng.integers(0, 2**32, rows, dtype=np.uint32)
        drawn = Rows(
            truth,
            tuple(Output(f"m{i}", **fields) for i, fields in enumerate(outputs)),
            units[np.arange(rows) // self.group_size] if self.groups else units,
            rng.lognormal(0, 0.7, rows) if self.weights else None,
            ids=pa.array(np.arange(rows)),
        )
        return self._for_review(rng, drawn) if self.review else drawn

    def _for_review(self, rng, rows):
        """With protected groups that the models treat differently, and an amount at stake."""
        part, amount = rng.integers(0, len(GROUP_SHIFTS), len(rows)), rng.lognormal(3, 0.7, len(rows))
        shifted = [expit(logit(output.scores) - GROUP_SHIFTS[part]) for output in rows.outputs]
        outputs = (
            replace(output, scores=scores.round(1) if self.ties else scores, columns={"amount": amount})
            for output, scores in zip(rows.outputs, shifted, strict=True)
        )
        return replace(rows, outputs=tuple(outputs), slices=(part,))

    def _thresholded(self, rng, truth, share):
        odds = np.log(share / (1 - share))
        pairs = zip(self.skills, self.signals(rng, *truth.shape), strict=True)
        # A little overconfident, and leaning to the positives so that rare ones are predicted at all.
        scores = [expit(1.2 * skill * (skill * (truth - 0.5) + noise) + 0.7 * odds) for skill, noise in pairs]
        return truth, [{"scores": 0.05 + np.floor(s * 9.99) / 10 if self.ties else s} for s in scores]

    def _binary(self, rng, rows):
        return self._thresholded(rng, rng.random(rows) < self.share, self.share)

    def _multilabel(self, rng, rows):
        shares = np.geomspace(self.share, self.share / 3, self.classes)
        return self._thresholded(rng, rng.random((rows, self.classes)) < shares, shares)

    def _multiclass(self, rng, rows):
        truth = rng.choice(self.classes, rows, p=softmax(np.linspace(0, 1.5, self.classes))).astype(np.int32)
        hot, outputs = np.eye(self.classes)[truth], []
        for skill, noise in zip(self.skills, self.signals(rng, rows, self.classes), strict=True):
            scores = softmax(1.2 * skill * (skill * hot + noise), axis=1)
            predicted = np.where(rng.random(rows) < 0.03, self.classes, scores.argmax(axis=1)).astype(np.int32)
            outputs.append({"scores": np.asfortranarray(scores), "predicted": predicted})
        return truth, outputs

    def _regression(self, rng, rows):
        truth, outputs = 30 * np.exp(0.3 * self.noise(rng, rows)), []
        size = np.minimum(np.sqrt(3 / rng.chisquare(3, rows)), 20) if self.heavy_tails else 1
        for skill, noise in zip(self.skills, self.signals(rng, rows), strict=True):
            predicted = np.abs(truth + (1 + 8 * noise * size) / skill)
            measures = {"ms": 100 * skill * np.exp(0.5 * self.noise(rng, rows))}
            outputs.append({"predicted": predicted.round() if self.ties else predicted, "measures": measures})
        return truth.round() if self.ties else truth, outputs

    def _scored(self, rng, rows):
        outputs, samples = [], max(self.samples, 1)
        for skill, noise in zip(self.skills, self.signals(rng, rows), strict=True):
            if self.samples > 1:
                right = rng.binomial(samples, expit(skill - 1 + 2 * noise)).astype(float)
            else:
                right = (noise < skill - 1) * 1.0 if self.samples else np.clip(np.round(5 + skill + 2.5 * noise), 1, 10)
            values = {"samples": np.full(rows, samples, float), "right": right if self.samples else right * np.nan}
            outputs.append({"predicted": right / samples, "values": values})
        return np.zeros(rows), outputs

    def _ranking(self, rng, rows, documents=20):
        grades = rng.binomial(3, self.share * rng.beta(1, 3, (rows, 1)), (rows, documents))
        queries, ranks = np.arange(rows).repeat(documents), np.tile(np.arange(1, documents + 1), rows)

        def judged(scores):
            ordered = np.take_along_axis(grades, np.argsort(-scores, axis=1), axis=1).ravel()
            kept = ordered > 0
            return Judged(queries[kept], ranks[kept], ordered[kept], np.ones(kept.sum()), np.full(rows, documents))

        ideal, outputs = judged(grades), []
        for skill, noise in zip(self.skills, self.signals(rng, rows, documents), strict=True):
            lists = judged(skill / 3 * grades + noise)
            values = {name: family.values(lists, ideal, k) for name, (family, k) in computed(()).items()}
            outputs.append(
                {"predicted": values[PRIMARY], "values": dict.fromkeys(CHARTED.values(), values[PRIMARY]) | values}
            )
        return np.zeros(rows), outputs

    def analyse(self, config, rows, slices=0, repeats=0):
        """Skips the files, so that thousands of trials take minutes."""
        return analyse(config, [(self.predictions(config, rows, slices, repeats), LocalRows(rows))], PROVENANCE)

    def predictions(self, config, rows, slices=0, repeats=0):
        gives = frozenset(name for name in ("scores", "predicted") if getattr(rows.outputs[0], name) is not None)
        slices = len(GROUP_SHIFTS) if self.review else slices
        trainings = tuple(map(str, range(repeats)))
        count = len(rows.outputs) // (repeats or 1)
        return Predictions(
            rows=len(rows),
            classes=tuple(
                map(str, range({"binary": 2}.get(self.task, self.classes if "classes" in config.spec.keys else 0)))
            ),
            models=tuple(
                Model(f"m{i}", gives=gives, threshold=config.threshold, repeats=trainings) for i in range(count)
            ),
            slicings=(Slices(("part",), tuple((str(i),) for i in range(slices))),) if slices else (),
            weighted=self.weights,
            counted={} if self.samples else dict.fromkeys([BEYOND_0_TO_1, NO_MARK], 1),
            groups=-(-len(rows) // self.group_size) if self.groups else None,
        )


WORLDS = [
    World("binary", "30% positive"),
    World("binary", "2% positive", share=0.02),
    World("binary", "AUC near 1", skills=(3.0, 3.6)),
    World("binary", "tied scores", ties=True),
    World("binary", "weights", weights=True),
    World("binary", "groups", groups=True),
    World("binary", "groups of 50", groups=True, group_size=50),
    World("binary", "models much alike", likeness=0.99, skills=(1.5, 1.55)),
    World("binary", "review", review=True),
    World("binary", "review, 5% positive", review=True, share=0.05),
    World("binary", "review, tied scores", review=True, ties=True),
    World("binary", "review, weights and groups", review=True, weights=True, groups=True),
    World("multiclass", "4 classes"),
    World("multiclass", "20 classes", classes=20, skills=(2.2, 2.6)),
    World("multiclass", "weights and groups", weights=True, groups=True),
    World("multilabel", "4 classes"),
    World("multilabel", "rare classes, ties", share=0.06, ties=True),
    World("multilabel", "weights and groups", weights=True, groups=True),
    World("regression", "normal errors"),
    World("regression", "heavy tails", heavy_tails=True),
    World("regression", "whole numbers", ties=True),
    World("regression", "weights and groups", weights=True, groups=True),
    World("scored", "right or wrong"),
    World("scored", "five samples", samples=5),
    World("scored", "a judge's marks", samples=0),
    World("scored", "weights and groups", samples=5, weights=True, groups=True),
    World("ranking", "graded"),
    World("ranking", "few relevant, much alike", share=0.1, likeness=0.99, skills=(1.5, 1.7)),
    World("ranking", "weights and groups", weights=True, groups=True),
]
