"""A model's value in a sentence: "Where language is Spanish, it finds 45% of the spam rows, against 69% for old"."""

from dataclasses import dataclass

from evalreport.numerals import Digits
from evalreport.render import prose, sentences, words
from evalreport.render.digits import digits
from evalreport.render.sentences import say
from evalreport.result import Between, Result, Slice
from evalreport.text import capital


@dataclass(frozen=True)
class Claim:
    result: Result
    model: str
    metric: str
    slice: Slice | None = None
    cls: str | None = None
    named: bool = True  # False just after a sentence about this model, which makes it "it"

    @property
    def write(self) -> Digits:
        return digits(self.result, self.metric, self.slice, self.cls)

    def alone(self) -> str:
        return self._say(sentences.VALUE)

    def against_baseline(self) -> str:
        reference = self._value(self.result.baseline)
        if reference is None:
            return self.alone()
        baseline = words.names(self.result)[self.result.baseline]
        return self._say(sentences.VALUE_AGAINST, reference=self.write(reference), baseline=baseline)

    def against_earlier(self, reference: float | None) -> str:
        return self._say(sentences.VALUE_AGAINST_EARLIER, reference=self.write(reference))

    def as_loss(self) -> str:
        value, reference = self._value(self.model), self._value(self.result.baseline)
        rose = (value or 0) > (reference or 0)
        return self._say(sentences.LOSS_BY_RISE if rose else sentences.LOSS, reference=self.write(reference))

    def between(self) -> str:
        """The two groups behind a fairness gap."""
        result, estimate = self.result, self.result.estimate(self.model, self.metric, self.slice)
        if not (pair := estimate.get("between") if estimate else None):
            return ""
        lowest, highest = two_rates(result, pair, self.slice)
        return sentences.BETWEEN_GROUPS.format(
            rate=words.term(result, pair["rate"]),
            lowest=words.conditions(result, pair["lowest"]),
            highest=words.conditions(result, pair["highest"]),
            lowest_value=lowest,
            highest_value=highest,
        )

    def direction(self) -> str:
        """A plain claim, such as being off by 3, needs no help to be read the right way."""
        return (
            "" if is_plain(self.result, self.metric, self.cls) else words.direction_sentence(self.result, self.metric)
        )

    def _value(self, model: str) -> float | None:
        estimate = self.result.estimate(model, self.metric, self.slice, self.cls)
        return estimate["value"] if estimate else None

    def of_value(self, value: str) -> str:
        """The bare clause, for any value."""
        general = sentences.CLAIM if self.cls is None else sentences.CLAIM_OF_CLASS
        claim = _plain_claims(self.result, self.cls).get(self.metric, general)
        return claim.format(value=value, **self._gaps())

    def _gaps(self) -> dict[str, str]:
        result, name = self.result, words.short_names(self.result)[self.model]
        return {
            "it": prose.name(name) if self.named else "it",
            # The apostrophe is set with the name: just after it, WeasyPrint would end the line early.
            "its": prose.name(f"{name}’s") if self.named else "its",
            "metric": words.term(result, self.metric),
            "units": words.units(result),
            **words.class_gaps(result, self.cls),
        }

    def _say(self, sentence: str, **others: str) -> str:
        result = self.result
        estimate = result.estimate(self.model, self.metric, self.slice, self.cls)
        if estimate is None or estimate["value"] is None:
            why = estimate and estimate["undefined"]
            text = (sentences.UNDEFINED if why else sentences.NO_VALUE).format(why=why, **self._gaps())
        else:
            text = sentence.format(claim=self.of_value(self.write(estimate["value"])), **others)
        if in_set := words.set_name(result, self.slice):
            return say(sentences.ON_SET, set=words.quote(in_set), sentence=text)
        if not self.slice and len(result.set_slices) > 1 and result.metrics[self.metric]["kind"] != "count":
            return say(sentences.ON_AVERAGE, count=len(result.set_slices), sentence=text)
        if self.slice:
            return say(sentences.IN_SLICE, conditions=words.conditions(result, self.slice), sentence=text)
        return capital(text)


def two_rates(result: Result, pair: Between, where: Slice | None) -> tuple[str, str]:
    """Of the lowest and the highest group behind a fairness gap."""
    low, high = (digits(result, pair["rate"], (where or {}) | group) for group in (pair["lowest"], pair["highest"]))
    return low(pair["lowest_value"]), high(pair["highest_value"])


def is_plain(result: Result, metric: str, cls: str | None = None) -> bool:
    """Whether its value can be said without its name."""
    return metric in _plain_claims(result, cls)


def _plain_claims(result: Result, cls: str | None) -> dict[str, str]:
    if cls is not None:
        return sentences.PLAIN_CLAIMS_OF_CLASS
    return sentences.PLAIN_CLAIMS | (sentences.PLAIN_CLAIMS_OF_CLASS if words.has_positive(result) else {})
