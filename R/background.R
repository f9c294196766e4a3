#' Fit in the background
#'
#' Starts [safe_fit()] and returns once the model is traced, so the console stays free. Recovery
#' goes on meanwhile.
#' R callbacks and generators need the session, and are refused. The fit ends with the session, and
#' [safe_resume()] can then carry it on.
#'
#' @inheritParams safe_fit
#' @return A handle. Print it to see progress, or call:
#' * `$status()`: `"running"`, or how it ended (see [safe_last_run()]).
#' * `$history()`: the history so far. `$run()` gives the whole record.
#' * `$wait(timeout = NULL)`: whether it has ended. Interrupting the wait does not stop the fit.
#' * `$cancel()`: stop it, and keep the training done so far for `$result()`.
#' * `$result(overwrite = FALSE)`: wait, update the model and return the history. It refuses to
#'   overwrite a model that has changed since the fit started.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' source(system.file("examples", "iris-model.R", package = "safefit"))
#' job <- safe_fit_bg(new_model(), x, y, epochs = 50)
#' job
#' history <- job$result()
#' }
#' @export
safe_fit_bg <- function(model, ..., settings = tf_settings(), control = safe_control()) {
  options <- as_options(settings, control)
  call <- rlang::current_env()
  start <- function(object, ...) {
    capture <- capture_fit(object, ..., call = call)
    core("start_background", object, capture, options, call = call)
  }
  handle <- if (missing(model)) start(...) else start(model, ...)
  ask <- function(method, ...) core("ask_background", handle, method, ..., call = rlang::caller_env())
  methods <- list(
    status = function() ask("status"),
    run = function() as_run(ask("run")),
    history = function() as_run(ask("run"))$history,
    wait = function(timeout = NULL) invisible(ask("wait", timeout = timeout)),
    cancel = function() invisible(ask("cancel")),
    result = function(overwrite = FALSE) invisible(as_history(ask("result", overwrite = overwrite)))
  )
  structure(methods, describe = function() ask("__repr__"), class = "safefit_background")
}

#' @export
print.safefit_background <- function(x, ...) {
  writeLines(attr(x, "describe")())
  invisible(x)
}
