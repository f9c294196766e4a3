# Evaluates a call into the core, and signals its warnings and errors as R conditions.
with_conditions <- function(code, call) {
  outcome <- withRestarts(
    withCallingHandlers(
      withVisible(code),
      error = function(error) {
        if (!inherits(error, "safefit_error") && the$bridge$has_failed()) {
          invokeRestart("safefit_failed")
        }
      }
    ),
    safefit_failed = function() NULL
  )
  signal_pending(call)
  if (outcome$visible) outcome$value else invisible(outcome$value)
}

signal_pending <- function(call) {
  for (pending in the$bridge$take_pending()) {
    if (length(pending) == 0) {
      rlang::interrupt()
    }
    signal_condition(pending, call)
  }
}

signal_condition <- function(pending, call) {
  run <- as_run(pending$run)
  bullets <- stats::setNames(as.character(pending$bullets), as.character(pending$kinds))
  fields <- list(
    diagnosis = run$diagnosis, history = run$history, epoch = run$epoch, log = run$log, run = run
  )
  # As a formatted message, so that paths and log lines are neither wrapped nor interpolated.
  message <- paste(c(pending$headline, format_bullets(bullets)), collapse = "\n")
  if ("safefit_error" %in% pending$class) {
    parent <- if (!is.null(pending$parent)) pending$parent()
    rlang::abort(message, pending$class, !!!fields, call = call, parent = parent)
  }
  rlang::warn(message, pending$class, !!!fields)
}

format_bullets <- function(bullets) {
  marks <- c(
    x = cli::col_red(cli::symbol$cross),
    i = cli::col_blue(cli::symbol$info),
    "!" = cli::col_yellow("!"),
    ">" = cli::symbol$arrow_right,
    " " = "   "
  )
  paste(marks[names(bullets)], bullets)
}

refuse <- function(..., call = rlang::caller_env()) {
  rlang::abort(c(...), class = "safefit_error", call = call)
}
