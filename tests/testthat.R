library(testthat)
library(safefit)

# The tests need TensorFlow, which R CMD check's machines may lack. `make test` runs them all.
test_check("safefit", filter = if (Sys.getenv("SAFEFIT_TEST_ALL") != "true") "needs|rstudio")
