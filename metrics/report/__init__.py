"""How wrong a judge is: its threshold, counts, errors, and the labels that a proof takes."""
