"""The report as a file to send."""

from goldsmith.status.documents.html import as_html
from goldsmith.status.documents.markdown import as_markdown

WRITERS = {"html": as_html, "md": as_markdown}  # by the file's extension
