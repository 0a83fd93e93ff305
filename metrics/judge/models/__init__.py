from metrics.judge.models.judges import Judge, OwnMetric, PendingJudge, Policy
from metrics.judge.models.runs import Copy, Fault, Run, Score
from metrics.judge.models.work import JudgeJob, Lease, Pending, Worker

__all__ = [
    "Copy",
    "Fault",
    "Judge",
    "JudgeJob",
    "Lease",
    "OwnMetric",
    "Pending",
    "PendingJudge",
    "Policy",
    "Run",
    "Score",
    "Worker",
]
