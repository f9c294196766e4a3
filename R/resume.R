#' Carry on a fit from its last checkpoint
#'
#' Works in a new session, after the old one or the machine went down. It needs the same versions of
#' Python and Keras. **Resuming runs the code stored in the directory, so resume only what you trust.**
#'
#' Where the model holds R code, the packages that were attached are attached again, and the globals
#' that the code uses are restored.
#'
#' @param run A run from [safe_last_run()] or from an error's `$run`, or its directory or that
#'   directory's name.
#' @param ... `callbacks`, `x` or `validation_data`, where those were R callbacks or generators.
#'   They lived in the old session, and must be given again.
#' @param settings,control Changes to those that the run was started with.
#' @return A list of the trained `model` and its whole `history`.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' source(system.file("examples", "iris-model.R", package = "safefit"))
#' model <- new_model()
#' try(safe_fit(model, x, y, epochs = 2000, verbose = 0, control = safe_control(timeout = 2)))
#' done <- safe_resume(control = safe_control(timeout = Inf))
#' done$history
#' }
#' @export
safe_resume <- function(run = safe_last_run(), ..., settings = tf_settings(), control = safe_control()) {
  options <- as_options(settings, control)
  the$resuming <- TRUE
  on.exit(the$resuming <- FALSE)
  stored <- core("open_run", run_folder(run), as.list(rlang::names2(list(...))))
  the$resuming <- FALSE
  on.exit(stored$close())
  model <- stored$model
  fit <- in_worker("fit", options, "resume", stored)
  list(model = model, history = fit(model, ...))
}

note_replaced_global <- function(name, content) {
  current <- binding_value(globalenv(), name)
  if (!is.null(current) && !identical(current, content)) {
    message("safefit: `", name, "` now has its value from the resumed run, whose model uses it.")
  }
}

run_folder <- function(run, call = rlang::caller_env()) {
  if (inherits(run, "safefit_error")) {
    run <- run$run
  }
  if (inherits(run, "safefit_diagnosis") && !is.null(attr(run, "dir"))) {
    attr(run, "dir")
  } else if (inherits(run, "safefit_run")) {
    run$dir
  } else if (rlang::is_string(run)) {
    expand_path(run)
  } else if (!is.null(run)) {
    refuse("`run` must be a run or its directory.", call = call)
  }
}

#' Write a run up for a bug report
#'
#' The Markdown has the diagnosis, attempts, versions, settings, the findings of [tf_doctor()] (which
#' is run if it has not been) and a log excerpt. Your home folder and user name are masked. The
#' excerpt has only what TensorFlow and Python printed, not what your program did.
#'
#' @param run A run, an error that has one, or its directory. By default, what [tf_diagnose()] explains:
#'   the last run, or the last session that died.
#' @param file Where to write it. By default it is printed, and opened in RStudio's Viewer.
#' @return The text, invisibly.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' try(safe_run(function() reticulate::import("os")$abort()))
#' safe_report(file = tempfile(fileext = ".md"))
#' }
#' @export
safe_report <- function(run = NULL, file = NULL) {
  report <- tool("report", run_folder(run), if (!is.null(file)) expand_path(file))
  if (is.null(file)) {
    cat(report)
    show_in_viewer(report)
  }
  invisible(report)
}
