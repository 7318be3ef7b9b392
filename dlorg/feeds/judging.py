"""Judge one delivery by its baseline: learn the expectations, have them evaluated, and name the causes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dlorg.feeds.causes import explain
from dlorg.feeds.column_causes import Cause
from dlorg.feeds.column_learning import learn_columns
from dlorg.feeds.deliveries import Baseline, Delivery, describe
from dlorg.feeds.learning import learn_table
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation, Outcome, Validation
from dlorg.records.profiles import Check
from dlorg.settings.quality import Rules

Validate = Callable[[Sequence[Expectation]], Validation]


@dataclass(frozen=True)
class Verdict:
    delivery: Delivery  # with its faults
    validation: Validation
    causes: Sequence[Cause] = ()
    baseline: Baseline | None = None

    @property
    def others(self) -> tuple[str, ...]:
        """The ids of the other datasets that it was judged by."""
        ids = (one.id for one in self.baseline.deliveries) if self.baseline else ()
        return tuple(key for key in dict.fromkeys(ids) if key and key != self.delivery.id)

    def with_delivery(self, delivery: Delivery) -> "Verdict":
        return replace(self, delivery=delivery)

    @property
    def faults(self) -> list[Cause]:
        """The causes that are more than notes."""
        return [cause for cause in self.causes if not cause.is_note]

    def findings(self, member: str = "") -> list[Check]:
        """Return a failed check or a note for each cause. `member` is the partition that was judged."""
        return [
            Check(
                rule=cause.rule,
                column=cause.column,
                more_columns=cause.faulty[1:] if cause.of_several else (),
                passed=cause.is_note,
                action=cause.action,
                message=f"{member}: {cause.message}" if member else cause.message,
                member=member,
                others=tuple(
                    key for key in dict.fromkeys((*self.others, *cause.others)) if key and key != self.delivery.id
                ),
            )
            for cause in self.causes
        ]

    def passes(self) -> Iterator[Check]:
        """Yield a check for each rule whose expectations all held."""
        held: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in self.validation.outcomes:
            if outcome.expectation.origin == "learnt":
                held[outcome.expectation.rule].append(outcome)
        for rule, outcomes in held.items():
            if all(outcome.result.success for outcome in outcomes):
                yield Check(rule=rule, passed=True, action=outcomes[0].expectation.action)


def learn(baseline: Baseline, new: Delivery, rules: Rules) -> list[Expectation]:
    """Return what a delivery is held to. Each expectation has the action that its evidence and its rule allow."""
    found = [*(learn_table(baseline, new, rules) if baseline.kind != "appended" else ())]
    found += learn_columns(baseline, new, rules) if new.rows else ()
    kept = []
    for one in found:
        if (setting := getattr(rules, one.rule)) != "off":
            kept.append(one.replace(action="warn") if setting == "warn" or not baseline.may_set_aside else one)
    return kept


def expected_of_next(dataset: Dataset, rules: Rules) -> list[Expectation]:
    """Return what the next version of a dataset would be held to, if it is learnt from this one alone."""
    delivery = describe(dataset)
    return learn(Baseline("versions", [delivery]), delivery, rules)


def judge(baseline: Baseline | None, new: Delivery, rules: Rules, validate: Validate) -> Verdict:
    """A change that was only reported once may be taken back, so a delivery may also resemble those before it."""
    if not baseline or not baseline.deliveries:
        return Verdict(new, validate(()))
    verdict = _judge(baseline, new, rules, validate)
    if verdict.causes and baseline.last.has_changed and len(baseline.deliveries) > 1:
        earlier = _judge(replace(baseline, deliveries=baseline.deliveries[:-1]), new, rules, validate)
        return earlier if not earlier.causes or (verdict.faults and not earlier.faults) else verdict
    return verdict


def with_causes(verdict: Verdict, causes: Iterable[Cause]) -> Verdict:
    """Return a verdict with further causes, and with what may not be learnt from its delivery."""
    causes = [*verdict.causes, *causes]
    delivery = verdict.delivery.replace(
        faults=tuple(dict.fromkeys(name for cause in causes if cause.is_lasting for name in cause.faulty)),
        has_changed=any(not cause.is_lasting for cause in causes),
        is_unfinished=bool(verdict.baseline and verdict.baseline.is_unfinished),
        is_set_aside=any(cause.action == "quarantine" for cause in causes),
    )
    return replace(verdict, delivery=delivery, causes=causes)


def _judge(baseline: Baseline, new: Delivery, rules: Rules, validate: Validate) -> Verdict:
    validation = validate(learn(baseline, new, rules))
    failed = [
        outcome
        for outcome in validation.outcomes
        if outcome.expectation.origin == "learnt" and not (outcome.result.success or outcome.result.error)
    ]
    return with_causes(Verdict(new, validation, baseline=baseline), explain(baseline, new, failed, rules))
