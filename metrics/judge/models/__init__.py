from metrics.judge.models.judges import Draft, Judge, OwnMetric, Policy
from metrics.judge.models.runs import Copy, Fault, Run, Score
from metrics.judge.models.work import Errand, Lease, Pending, Worker

__all__ = [
    "Copy",
    "Draft",
    "Errand",
    "Fault",
    "Judge",
    "Lease",
    "OwnMetric",
    "Pending",
    "Policy",
    "Run",
    "Score",
    "Worker",
]
