# Where `safe_map()` keeps each finished run, so that a repeated call can skip it. "" means nowhere.
stored_files <- function(run_dir, call, items) {
  if (is.null(run_dir)) {
    return(rep("", length(items)))
  }
  shared <- rlang::hash(contents_of(call))
  keys <- vapply(items, function(item) rlang::hash(list(shared, contents_of(item))), "")
  file.path(run_dir, "map", sprintf("%s.rds", make.unique(keys, sep = "-")))
}

save_whole <- function(value, file) {
  dir.create(dirname(file), recursive = TRUE, showWarnings = FALSE, mode = "0700")
  partial <- paste0(file, ".part")
  saveRDS(value, partial, compress = FALSE)
  file.rename(partial, file)
}

# What a value holds, in a form that is equal in any session: no addresses, byte code or sources.
contents_of <- function(x, seen = new.env()) {
  if (inherits(x, "python.builtin.object")) {
    return(core("digest", x))
  }
  if (is.environment(x) || is.function(x)) {
    address <- rlang::obj_address(x)
    if (!is.null(seen[[address]]) || (is.environment(x) && nzchar(environmentName(x)))) {
      return(NULL)
    }
    seen[[address]] <- TRUE
  }
  if (is.function(x)) {
    used <- lapply(find_needs(x)$bindings, function(found) binding_value(found$box(), found$name))
    list(deparse(x, control = c("keepInteger", "digits17")), contents_of(used, seen))
  } else if (is.environment(x)) {
    contents_of(as.list.environment(x, all.names = TRUE, sorted = TRUE), seen)
  } else if (is.list(x)) {
    list(lapply(unclass(x), contents_of, seen), class(x))
  } else if (is.language(x)) {
    deparse(x)
  } else {
    serialize(x, NULL, version = 2)[-(1:14)] # Without R's version, and with ALTREP expanded.
  }
}
