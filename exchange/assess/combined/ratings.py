"""What the values in one column of a combined table mean: which pass, and as which 0–1 score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from exchange.files.verdicts import (
    MOST_VALUES,
    Scale,
    are_numbers,
    passing_values,
    record_passing,
    said_to_pass,
    value_key,
)
from exchange.tables.source import RatingColumn, Source
from goldsmith_core.errors import Refused

USUAL_THRESHOLD = 0.5  # DeepEval's


@dataclass(frozen=True)
class Ratings:
    scores: dict[str, float]  # by `value_key`, from 0 for the worst to 1 for the best
    threshold: float = USUAL_THRESHOLD
    scale: Scale | None = None  # none for verdicts
    steps: tuple[str, ...] = ()  # of a scale of whole numbers, from the worst to the best

    def passes(self, value: str) -> bool:
        return round(self.scores[value] - self.threshold, 9) >= 0


def label_ratings(source: Source, heading: str, values: Collection[str]) -> Ratings:
    if not _is_a_scale(values):
        return _verdicts(source, heading, values)
    said, _ = said_to_pass(source, heading)
    return _on_a_scale(source, heading, values, Scale.around(_numbers(values)), _numbers(said))


def judge_ratings(
    source: Source, heading: str, values: Collection[str], labels: Ratings | None
) -> Ratings:
    """A word among a judge's numbers gets no score, and so counts as the judge's error."""
    numbers = [value for value in values if are_numbers([value])]
    if not source.scale and not (2 * len(numbers) > len(values) and _is_a_scale(numbers)):
        return _verdicts(source, heading, numbers if {*numbers} == {"0", "1"} else values)
    if not numbers:
        return _verdicts(source, heading, values)
    scale = Scale.parse(source.scale) if source.scale else Scale.around(_numbers(numbers))
    said, for_this_column = said_to_pass(source, heading)
    low, high = sorted((scale.worst, scale.best))
    passing = [number for number in _numbers(said) if low <= number <= high]
    if labels and not for_this_column:
        # A `--pass` number meant for the labels may mean something else on the judge's scale.
        if not labels.scale:
            passing = [number for number in passing if value_key(f"{number}") not in labels.scores]
        elif high > max(labels.scale.worst, labels.scale.best):
            passing = []
    zero_is_good = labels is not None and labels.scores.get("0") == 1
    if not passing and (low, high) == (0, 1) and (source.scale or not zero_is_good):
        passing = [USUAL_THRESHOLD]
    return _on_a_scale(source, heading, numbers, scale, passing)


def strays_among(counts: Mapping[str, int]) -> set[str]:
    """A few numbers far above the scale that holds all the others, such as 55 among stars."""
    numbers = {value: count for value, count in counts.items() if are_numbers([value])}
    total = sum(numbers.values())
    for best in (1, 5, 10):
        above = {value for value in numbers if float(value) > best}
        few = total >= 5 and sum(map(numbers.__getitem__, above)) <= max(1, total // 20)
        if few and all(float(value) > max(2 * best, 5) for value in above):
            return above
    return set()


def _verdicts(source: Source, heading: str, values: Collection[str]) -> Ratings:
    if len(values) > 2 * MOST_VALUES:
        raise Refused(
            f"{source.name}: {heading} has {len(values):,} different values, so it holds no "
            "verdicts or ratings. Map it to something else."
        )
    passing = passing_values(source, heading, values)
    return Ratings({value: float(value in passing) for value in {*values, *passing}})


def _on_a_scale(
    source: Source, heading: str, values: Collection[str], scale: Scale, passing: list[float]
) -> Ratings:
    """The worst rating named by `--pass` is the threshold, so `--pass 4` also passes 5."""
    numbers = _numbers(values)
    low, high = min(numbers + passing), max(numbers + passing)
    whole = all(n.is_integer() for n in numbers + passing) and high - low < MOST_VALUES
    if whole and scale.worst in passing and max(passing) < max(numbers):
        scale = Scale(scale.best, scale.worst)  # as in 1 for the best and 5 for the worst
    if not all(0 <= scale.share(number) <= 1 for number in numbers):
        raise Refused(f"{source.name}: {heading} runs from {low:g} to {high:g}, not {scale}.")
    steps = sorted(range(int(low), int(high) + 1), key=scale.share) if whole else []
    ratings = Ratings(
        {value: scale.share(float(value)) for value in {*values, *map(str, steps)}},
        min(map(scale.share, passing), default=0),
        scale,
        tuple(map(str, steps)),
    )
    if whole:
        good = set(filter(ratings.passes, ratings.steps)) if passing else None
        record_passing(source, heading, ratings.steps, good)
        if any(min(passing) < n < max(passing) and n not in passing for n in numbers):
            raise Refused(f"{source.name}: in {heading}, a rating between two that pass must pass.")
    else:
        _record_threshold(source, heading, (low, high), scale, passing)
    return ratings


def _record_threshold(
    source: Source, heading: str, ends: tuple[float, float], scale: Scale, passing: list[float]
) -> None:
    least = f"{min(passing, key=scale.share):g}" if passing else None
    source.found.ratings[heading] = RatingColumn(
        values=[f"{end:g}" for end in ends], passing=[least] if least else None, continuous=True
    )
    if not least:
        raise Refused(
            f"{source.name}: from which value of {heading} is an answer good? "
            f"It runs from {ends[0]:g} to {ends[1]:g}."
        )
    side = "more" if scale.best > scale.worst else "less"
    source.found.remark(f"In {heading}, read {least} or {side} as good, on a scale of {scale}.")


def _is_a_scale(values: Collection[str]) -> bool:
    return are_numbers(values) and not {*values} <= {"0", "1"}


def _numbers(values: Collection[str]) -> list[float]:
    return [float(value) for value in values if are_numbers([value])]
