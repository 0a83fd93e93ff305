"""Find out whether your LLM judge can be trusted. In Python, start with `goldsmith.assess`."""

from goldsmith.notebook import AssessError, OpenQuestions, Report, assess

__all__ = ["AssessError", "OpenQuestions", "Report", "assess"]
