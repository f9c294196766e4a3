# Defines `keras` from whichever is installed: the R package keras3, the R package keras, or Python's.
is_installed <- function(package) nzchar(system.file(package = package))

keras <- if (is_installed("keras3")) {
  keras3::keras
} else if (is_installed("keras")) {
  keras::keras
} else {
  if (utils::packageVersion("reticulate") >= "1.41") reticulate::py_require("tensorflow")
  reticulate::import("tensorflow")$keras
}
