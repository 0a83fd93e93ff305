"""All that reads or writes a user's file: tables, traces, other tools, uploads and exports."""
