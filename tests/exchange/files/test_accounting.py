"""Each row and each column of a file is used, or is named as left out."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exchange.importing.cases import import_cases
from exchange.importing.labels import import_labels
from exchange.tables.columns import IGNORE
from goldsmith_core.errors import Refused
from labeling.models.labels import Label
from tests.sources import source, undone

WORDS = ["question", "Question", "label", "input", "answer", "id", "case", "note", "good", "7"]
words = st.sampled_from([*WORDS, "a; question; b", "x|input|y", "two\nlines", 'say "hi", then'])
titles = st.sampled_from([[], [["Export"]], [["Export"], []], [["Made by", "Ana"], []]])
separators = st.sampled_from(",;\t")
one_team = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(rows, separator, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return source(text.getvalue(), "table.csv", **options)


@one_team
@given(
    cells=st.lists(st.tuples(words, words, words, words | st.just("")), min_size=1, max_size=5),
    first=st.sampled_from(["", "Type"]),
    title=titles,
    separator=separators,
    again=st.booleans(),
)
def test_every_row_of_cases_is_added_unchanged_or_named(
    team, cells, first, title, separator, again
):
    header = [first, "Customer wrote", "Bot said", ""]
    rows = [*title, header, *cells, *[header] * again]
    file = table(rows, separator, mapping={"Customer wrote": "input", "Bot said": "actual_output"})
    with undone():
        try:
            done = import_cases(team.project, file).account_for(file)
        except Refused:  # it is a question, and choosing the row answers it
            assert file.found.lacks_columns or not file.found.header_row
            file = table(rows, separator, mapping=file.mapping, header_row=len(title) + 1)
            done = import_cases(team.project, file).account_for(file)
        stored = [case.content for case in team.project.cases.all()]
    assert done.added + done.unchanged == len(cells)
    assert done.skipped == len(title[:1]) + again
    assert {(c["input"], c["actual_output"]) for c in stored} == {row[1:3] for row in cells}
    assert file.found.header_row == len(title) + 1


@one_team
@given(st.lists(st.tuples(words, words, words), min_size=1, max_size=4), separators)
def test_a_row_of_data_is_never_taken_for_a_header_that_has_no_known_word(team, cells, separator):
    file = table([["Type", "Customer wrote", "Bot said"], *cells], separator)
    with undone(), pytest.raises(Refused, match="no column named input"):
        import_cases(team.project, file)
    assert list(file.found.columns) == ["Type", "Customer wrote", "Bot said"]


def test_every_note_that_goes_in_comes_out(team):
    cases = team.add_cases(4)
    bands, notes = st.sampled_from(["good", "bad", ""]), words | st.just("")

    @settings(max_examples=60)
    @given(
        cells=st.lists(st.tuples(bands, notes, bands, notes, notes), max_size=3),
        form=st.sampled_from(["{} note", "{}_comments", "Why ({})", "{}'s notes"]),
        suffix=st.sampled_from(["", " label"]),
        separator=separators,
    )
    def check(cells, form, suffix, separator):
        cells = [("good", "", "bad", "", ""), *cells]
        own = [f"Ana{suffix}", form.format("Ana"), f"Ben{suffix}", form.format("Ben")]
        rows = [[case.key, *row, "refunds"] for case, row in zip(cases, cells, strict=False)]
        file = table([["case", *own, "Notes", "Topic"], *rows], separator)
        with undone():
            done = import_labels(team.rubric, file).account_for(file)
            stored = Label.objects.values_list("review__case__key", "reviewer__name", "note")
            kept = {(key, name[:3]): note for key, name, note in stored}
        assert len({key for key, _ in kept}) + done.skipped == len(rows)
        assert done.added == len(kept) == sum(done.reviewers.values())
        assert [h for h, meaning in file.found.columns.items() if meaning == IGNORE] == ["Topic"]
        for key, ana, anas, ben, bens, shared, _ in rows:
            for name, band, note in [("Ana", ana, anas), ("Ben", ben, bens)]:
                if band:
                    assert note in kept[key, name]
                    assert shared in kept[key, name]
                elif note or (shared and not (ana or ben)):
                    assert any("note" in notice.lower() for notice in file.found.notes) or any(
                        "a note but" in why for why in file.found.skipped
                    )

    check()
