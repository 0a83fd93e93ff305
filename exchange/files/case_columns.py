"""The columns of a file of cases."""

from exchange.files.fields import PASSAGES, TOOLS
from exchange.tables.columns import KEEP, Columns
from exchange.traces.reading import SHAPES
from labeling.cases.content import FIELDS

METADATA = ("custom_column_key_values", "additional_metadata", "metadata")
ALIASES = {
    "id": ["case", "case_id"],
    "input": ["question", "prompt", "query", "user_input"],
    "actual_output": ["output", "response", "answer", "reply", "completion"],
    "expected_output": ["ground_truth", "expected_answer", "reference_answer"],
    "retrieval_context": ["contexts", "retrieved_contexts"],
    "turns": ["messages", "conversation"],
}
_OTHER_FIELDS = [field for field in FIELDS if field not in ("input", "turns")]
COLUMNS = Columns(
    [("input", "turns")],
    [*_OTHER_FIELDS, "id", "group", "split", *METADATA],
    ALIASES,
    nested=[*PASSAGES, *TOOLS, "turns", *METADATA],
    others=KEEP,
    shapes=SHAPES,
)
