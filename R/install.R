# Runs at install time. R installs only what is under inst/, and python/ is also a pip package.
local({
  target <- Sys.getenv("R_PACKAGE_DIR")
  if (nzchar(target) && dir.exists("python/safefit")) {
    dir.create(file.path(target, "python"), showWarnings = FALSE)
    stopifnot(file.copy("python/safefit", file.path(target, "python"), recursive = TRUE))
    # This is then R CMD build's own copy, installed for the vignettes. CRAN wants the code under inst/.
    if (!file.exists("python/pyproject.toml")) file.rename("python", "inst/python")
  }
})
