"""What 200, 500 and 1,500 labels buy, beside the best result that is possible."""

import numpy as np

from benchmarks.proof.team import LIMITS, SETTINGS, held_out_gold
from metrics.stats import phrases
from metrics.stats.proof.budget import labels_a_case, what_cases_prove
from metrics.stats.proof.choosing import choose_on_held_out
from metrics.stats.proof.passed_answers import bad_among_passed

SETTING, TRIALS = SETTINGS[1], 1000


def meets_its_goal() -> bool:
    """The goal is that no median is better than the best possible, give or take a tenth."""
    print("| Labels | Cases | Bad | False passes | Bad among passed | Verified | At best |")
    print("|---|---|---|---|---|---|---|")
    met = True
    for labels in (200, 500, 1500):
        random, rows = np.random.default_rng(labels), []
        for _ in range(TRIALS):
            gold = held_out_gold(SETTING, random, labels, tune=False)
            choice = choose_on_held_out(gold, LIMITS, 1, 0.5)
            among = bad_among_passed(gold, choice.threshold, 1, choice)
            counts = len(gold.scores), (~gold.acceptable).sum()
            rows.append((*counts, choice.false_pass_bound, among, choice.met_limits))
        cases, bad, false_pass, among, _ = np.median(rows, axis=0)
        share = SETTING.bad_share
        best = what_cases_prove(int(labels / labels_a_case(share)), share, LIMITS)
        print(
            f"| {labels:,} | {cases:,.0f} | {bad:.0f} | {phrases.at_most(false_pass)}% | "
            f"{phrases.small_bound(among)}% | {np.mean(rows, axis=0)[-1]:.0%} | "
            f"{phrases.at_most(best.false_pass_bound)}%, "
            f"{phrases.small_bound(best.bad_among_passed)}%, {best.chance:.0%} |"
        )
        met &= false_pass > 0.9 * best.false_pass_bound and among > 0.9 * best.bad_among_passed
    print()
    return bool(met)
