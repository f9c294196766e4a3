# The S3 and S4 methods that the session has defined. Code reaches them without naming them, and where
# one is missing another runs in silence.
#
# Those that are no ordinary variable travel as bindings of the global environment, under these names.
registered_prefix <- ".__safefit_S3__ "
s4_name <- ".__safefit_S4__"

group_generics <- c("Ops", "Math", "Summary", "Complex", "matrixOps")
internal_generics <- c("as.vector", "cbind", "rbind", "unlist", "lengths", "nchar", "rep_len", "is.unsorted")

# The bindings of the methods that a value may dispatch to, from what `find_needs()` saw in it.
needed_methods <- function(needs) {
  if (isTRUE(the$is_worker) || length(needs$scopes) + length(needs$classes) == 0) {
    return(list())
  }
  found <- list()
  for (env in enclosures(needs$scopes)) {
    candidates <- sort(grep("^[^.].*[.].", names(env), value = TRUE), method = "radix")
    is_needed <- function(name) may_dispatch(name, needs) && is.function(binding_value(env, name)$value)
    found <- c(found, lapply(Filter(is_needed, candidates), describe_binding, env))
  }
  registered <- Filter(function(name) may_dispatch(sub("^\\S* ", "", name), needs), registered_methods())
  special <- c(sprintf("%s%s", registered_prefix, registered), if (needs_s4(needs)) s4_name)
  c(found, lapply(special, describe_binding, globalenv()))
}

enclosures <- function(scopes) {
  found <- list(globalenv())
  for (env in scopes) {
    while (!is_shared(env)) {
      if (!is_map(env)) found <- c(found, env)
      env <- parent.env(env)
    }
  }
  found[!duplicated(vapply(found, rlang::obj_address, ""))]
}

# A dot alone makes no method: `plot.history` may be a helper that holds a whole dataset. A generic of
# the session's own is sent itself, and then brings all its methods.
may_dispatch <- function(name, needs) {
  dots <- gregexpr(".", name, fixed = TRUE)[[1]]
  any(mapply(substring(name, 1, dots - 1), substring(name, dots + 1), FUN = function(generic, class) {
    if (generic %in% c(group_generics, needs$generics)) {
      return(TRUE)
    }
    # `Reduce("+", x)` and `sapply(x, format)` name a generic too.
    is_likely <- class %in% c(needs$classes, needs$strings) || generic %in% c(needs$names, needs$strings)
    is_generic_of_package(generic) && (is_likely || is_known_class(class))
  }))
}

is_generic_of_package <- function(name) {
  dispatches <- function(package) {
    fn <- get0(name, asNamespace(package), inherits = FALSE)
    is.primitive(fn) || (is.function(fn) && "UseMethod" %in% all.names(body(fn)))
  }
  name %in% internal_generics || (nzchar(name) && !is.null(Find(dispatches, loadedNamespaces())))
}

is_known_class <- function(class) {
  has_method <- function(table) any(endsWith(names(table), paste0(".", class)))
  class %in% c("double", "integer", "logical", "complex") || !is.null(Find(has_method, method_tables()))
}

method_table <- function(package) {
  env <- if (package == "") globalenv() else asNamespace(package)
  env$.__S3MethodsTable__.
}

method_tables <- function() {
  packages <- c("", sort(loadedNamespaces(), method = "radix"))
  Filter(length, stats::setNames(lapply(packages, method_table), packages))
}

# As "package generic.class", where the package is the generic's. Packages register theirs lazily.
registered_methods <- function() {
  tables <- method_tables()
  unlist(Map(names(tables), tables, USE.NAMES = FALSE, f = function(package, table) {
    is_lazy <- rlang::env_binding_are_lazy(table)
    is_own <- vapply(mget(names(is_lazy)[!is_lazy], table), is_session_code, NA)
    sprintf("%s %s", package, sort(as.character(names(which(is_own))), method = "radix"))
  }))
}

is_session_code <- function(fn) {
  typeof(fn) == "closure" && identical(topenv(environment(fn), NULL), globalenv())
}

s4_tables <- function() {
  mget(sort(grep("^[.]__T__", names(globalenv()), value = TRUE), method = "radix"), globalenv())
}

s4_classes <- function() {
  mget(sort(grep("^[.]__C__", names(globalenv()), value = TRUE), method = "radix"), globalenv())
}

s4_generics <- function() {
  sub("^[.]__T__(.*):[^:]*$", "\\1", names(s4_tables()))
}

is_s4_generic <- function(name, env) {
  identical(env, globalenv()) && name %in% s4_generics() && isS4(binding_value(env, name)$value)
}

needs_s4 <- function(needs) {
  signatures <- unlist(strsplit(as.character(unlist(lapply(s4_tables(), names))), "#", fixed = TRUE))
  defined <- c(substring(names(s4_classes()), 7), signatures, s4_generics())
  any(defined %in% c(needs$classes, needs$strings, needs$names))
}

is_method_binding <- function(name) {
  name == s4_name || startsWith(name, registered_prefix)
}

read_methods <- function(name) {
  if (isTRUE(the$is_worker)) {
    return(the$methods[[name]]) # Calls alter S4's tables, which is no change to send back.
  }
  if (name != s4_name) {
    place <- place_of_registered(name)
    return(list(value = method_table(place$package)[[place$method]]))
  }
  generics <- mget(Filter(function(name) is_s4_generic(name, globalenv()), s4_generics()), globalenv())
  code <- c(
    unlist(lapply(s4_tables(), as.list.environment, sorted = TRUE)),
    lapply(s4_classes(), function(class) class@validity)
  )
  # `value` is there so that the globals which the methods use go along.
  list(
    value = lapply(Filter(is_session_code, code), `attributes<-`, NULL),
    definitions = serialize(c(s4_tables(), s4_classes(), generics), NULL)
  )
}

write_methods <- function(name, content) {
  the$methods[[name]] <- content
  if (!is.null(content$definitions)) {
    list2env(unserialize(content$definitions), globalenv())
    methods::cacheMetaData(globalenv()) # As when R restores a workspace.
  } else if (!is.null(content$value)) {
    place <- place_of_registered(name)
    if (is.null(method_table(place$package))) rlang::env_poke(globalenv(), ".__S3MethodsTable__.", new.env())
    assign(place$method, content$value, envir = method_table(place$package))
  }
}

place_of_registered <- function(name) {
  place <- substring(name, nchar(registered_prefix) + 1)
  list(package = sub(" .*", "", place), method = sub("^\\S* ", "", place))
}
