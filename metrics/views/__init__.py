"""The pages on judges, runs, agreement and calibration."""
