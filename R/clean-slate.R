# R's part in letting the runs of a map share a worker. The core's clean_slate.py has the rules.

worker_state <- function() {
  list(
    options = options(), search = search(), loaded = loadedNamespaces(), variables = unclass(Sys.getenv()),
    generator = RNGkind(), methods = registered_methods(), classes = names(s4_classes()),
    locale = Sys.getlocale()
  )
}

# Returns whether all of it could be put back.
reset_worker <- function() {
  before <- the$before_item
  now <- worker_state()
  lasting <- c("methods", "classes", "locale")
  has_methods <- length(the$methods) || length(s4_tables())
  if (is.null(before) || has_methods || !identical(now[lasting], before[lasting])) {
    return(FALSE)
  }
  for (name in setdiff(now$search, before$search)) detach(name, character.only = TRUE, force = TRUE)
  # A package that stays loaded keeps the options that it set for itself.
  added <- setdiff(names(now$options), names(before$options))
  is_own <- sub("[._].*", "", added) %in% sub("[._].*", "", setdiff(now$loaded, before$loaded))
  options(c(before$options, rlang::rep_named(added[!is_own], list(NULL))))
  added <- setdiff(names(now$variables), names(before$variables))
  Sys.unsetenv(added[!startsWith(added, "TF")]) # TensorFlow's import sets some for good.
  do.call(Sys.setenv, as.list(before$variables[nzchar(names(before$variables))]))
  suppressWarnings(do.call(RNGkind, as.list(before$generator)))
  for (i in seq_len(sink.number())) sink()
  clear_globals()
  TRUE
}
