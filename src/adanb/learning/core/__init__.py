"""What all classifiers share: the base estimator, encoding, binning, folds and calibration."""
