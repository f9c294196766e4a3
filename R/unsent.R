# A worker is sent only the variables that the code names. Code can also compute a name, and would then
# silently find nothing, or something else. So each variable that stayed behind has a trap in its place.

# For each name in `env`, whether its value is a function. Reading that must not evaluate anything.
names_in <- function(env) {
  names <- grep("^[.]", names(env), value = TRUE, invert = TRUE)
  is_plain <- !rlang::env_binding_are_lazy(env, names) & !rlang::env_binding_are_active(env, names)
  vapply(names, function(name) is_plain[[name]] && is.function(env[[name]]), NA)
}

# What R code can read of the session without naming it.
session_state <- function() {
  # These describe the session's console, which a worker does not have.
  of_console <- paste0(
    "^(safefit|knitr|rstudio|cli|testthat|keep[.]source|rlang_)|",
    "^(device|echo|verbose|warn|browser|editor|pager|menu[.]graphics|showErrorCalls|showWarnCalls)$"
  )
  options <- options()[grep(of_console, names(options()), invert = TRUE)]
  globals <- do.call(c, lapply(c(globalenv(), attached_data()), names_in))
  globals <- globals[!duplicated(names(globals))]
  serialize(list(options = Filter(is_plain_data, options), globals = globals), NULL)
}

attached_data <- function() {
  Filter(is_attached_data, lapply(search(), as.environment))
}

is_plain_data <- function(x) {
  is.atomic(x) || (is.list(x) && all(vapply(unclass(x), is_plain_data, NA)))
}

take_session_state <- function(state) {
  state <- unserialize(state)
  options(the$replaced_options)
  the$replaced_options <- options(state$options)
  # What has arrived in an attached environment must not be hidden.
  arrived <- unlist(lapply(attached_data(), names))
  set_traps(globalenv(), state$globals[!names(state$globals) %in% arrived])
}

set_traps <- function(env, is_function) {
  for (name in setdiff(names(is_function), names(env))) {
    if (is_function[[name]]) {
      assign(name, function_trap(name), envir = env)
    } else {
      makeActiveBinding(name, value_trap(name, env), env)
    }
  }
  NULL
}

function_trap <- function(name) {
  force(name)
  structure(function(...) refuse_unsent(name), class = "safefit_trap")
}

value_trap <- function(name, env) {
  force(name)
  structure(class = "safefit_trap", function(value) {
    if (!missing(value)) {
      rlang::env_unbind(env, name)
      assign(name, value, envir = env)
    } else if (exists(name, parent.env(env), mode = "function") || exists(name, parent.env(globalenv()))) {
      # R may only be passing by, in search of a function of this name. It must not be stopped.
      structure(new.env(), name = name, class = "safefit_unsent")
    } else {
      refuse_unsent(name)
    }
  })
}

is_trap <- function(env, name) {
  if (!isTRUE(the$is_worker) || rlang::env_binding_are_lazy(env, name)) {
    return(FALSE)
  }
  inherits(if (bindingIsActive(name, env)) activeBindingFunction(name, env) else env[[name]], "safefit_trap")
}

refuse_unsent <- function(name) {
  stop(
    "`", name, "` is in your session, but was not sent to the worker, since the code finds it by a name ",
    "that it computes. Write `", name, "` somewhere in the function, or pass it as an argument.",
    call. = FALSE
  )
}

#' @export
Ops.safefit_unsent <- function(e1, e2) {
  refuse_unsent(attr(if (inherits(e1, "safefit_unsent")) e1 else e2, "name"))
}

#' @export
as.character.safefit_unsent <- function(x, ...) {
  refuse_unsent(attr(x, "name"))
}

#' @export
length.safefit_unsent <- function(x) {
  refuse_unsent(attr(x, "name"))
}

#' @export
`$.safefit_unsent` <- function(x, name) {
  refuse_unsent(attr(x, "name"))
}
