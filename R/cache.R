# Where safefit stores things. The core learns of it from the variable SAFEFIT_CACHE.
cache_folder <- function() {
  path.expand(tools::R_user_dir("safefit", "cache"))
}

# R's too until version 0.2.0, and so still read. The core's dependencies.py finds the same one.
cache_folder_of_python <- function() {
  if (.Platform$OS.type == "windows") {
    return(file.path(Sys.getenv("LOCALAPPDATA"), "safefit"))
  }
  default <- if (Sys.info()[["sysname"]] == "Darwin") "~/Library/Caches" else "~/.cache"
  file.path(c(Filter(nzchar, Sys.getenv("XDG_CACHE_HOME")), default)[[1]], "safefit")
}

tell_python_of_cache <- function() {
  Sys.setenv(SAFEFIT_CACHE = cache_folder())
  os <- reticulate::import("os", convert = FALSE)
  # As bytes, which are right in any locale.
  bytes <- charToRaw(if (.Platform$OS.type == "windows") enc2utf8(cache_folder()) else cache_folder())
  os$environ$`__setitem__`("SAFEFIT_CACHE", os$fsdecode(reticulate::import_builtins(FALSE)$bytes(bytes)))
}
