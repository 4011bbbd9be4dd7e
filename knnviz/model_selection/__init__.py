"""Cross-validation splits, error by k, and evaluation on a test set."""
