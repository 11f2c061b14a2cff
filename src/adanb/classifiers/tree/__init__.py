"""What C4.5 and CART share: the fitted tree, predicting with it, and its rules."""
