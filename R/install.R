# Runs at install time. R installs only what is under inst/, and python/ is also a pip package.
local({
  target <- Sys.getenv("R_PACKAGE_DIR")
  if (nzchar(target) && dir.exists("python/safefit")) {
    dir.create(file.path(target, "python"), showWarnings = FALSE)
    stopifnot(file.copy("python/safefit", file.path(target, "python"), recursive = TRUE))
    # R CMD build installs its own copy to make the vignettes. In what it packs, CRAN wants the code in inst/.
    if (startsWith(basename(dirname(getwd())), "Rbuild") && dir.create("inst/python")) {
      file.rename("python/safefit", "inst/python/safefit")
    }
  }
})
