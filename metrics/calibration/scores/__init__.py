"""Which of a judge's scores may be shown, and listing, importing and exporting them."""
