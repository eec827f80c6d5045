"""Every metric, band and flag. Describes numbers and computes none."""
