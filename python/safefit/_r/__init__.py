"""The two bridges to R: reticulate calls in through `bridge`, and `objects` reads rpy2's values."""
