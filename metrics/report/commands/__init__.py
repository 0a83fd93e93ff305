"""Commands that measure a judge against gold."""
