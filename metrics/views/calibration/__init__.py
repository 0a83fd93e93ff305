"""The pages that measure a judge against gold: agreement, calibration, errors and estimates."""
