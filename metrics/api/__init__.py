"""The API calls on judges, runs, agreement and calibration."""
