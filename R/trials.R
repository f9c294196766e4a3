#' Find the narrowest settings that stop a crash
#'
#' Confirms the crash, then switches groups of settings off and halves them. It finds single
#' switches and combinations, and repeats its trials if the crash comes and goes. The model is left
#' untouched, and callbacks are not run. A script runs whole in each trial.
#'
#' @param what A Keras model, or the path of an `.R` or `.py` script.
#' @param ... The arguments of `fit()`, or the script's command line.
#' @param settings,control What every trial starts from.
#' @return A list with `cures` (settings that each list only what they change, least switched off
#'   first), `no_difference`, `crashes`, `intermittent`, `trials` and `diagnosis`.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' source(system.file("examples", "iris-model.R", package = "safefit"))
#' found <- tf_bisect(new_model(), x, y, epochs = 1)
#' found # After a crash, pass `found$cures[[1]]` as `settings`.
#' }
#' @export
tf_bisect <- function(what, ..., settings = tf_settings(), control = safe_control()) {
  found <- run_trials("bisect", what, as_options(settings, control), list(), ...)
  found$cures <- lapply(found$cures, as_settings)
  found$no_difference <- as.character(found$no_difference)
  found["diagnosis"] <- list(as_diagnosis(found$diagnosis))
  found$trials <- as_table(found$trials, changes = list(), outcome = "", signal = "", seconds = 0)
  as_result(found, "safefit_bisection")
}

#' Compare speed and results under several settings
#'
#' Trains a copy of the model for 3 epochs of at most 100 steps under each candidate, and holds each
#' against a plain run on the CPU. A candidate agrees if its loss is within 2%. A script runs whole,
#' and its loss and step time are read from its output.
#'
#' @inheritParams tf_bisect
#' @param candidates A list of [tf_settings()], with or without names. The default tries XLA and
#'   `steps_per_execution`, on the GPU if there is one.
#' @return A list with `results`, a data frame whose times are in seconds, and `fastest`, the
#'   settings of the quickest candidate that finished and agrees. It has a `plot()` method.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' source(system.file("examples", "iris-model.R", package = "safefit"))
#' compared <- tf_compare(new_model(), x, y, candidates = list(tf_settings(xla = TRUE)))
#' compared$fastest
#' }
#' @export
tf_compare <- function(what, ..., candidates = NULL, settings = tf_settings(), control = safe_control()) {
  if (inherits(candidates, "safefit_settings")) {
    candidates <- list(candidates)
  }
  plain <- if (!is.null(candidates)) unname(lapply(candidates, function(one) as_options(one, NULL)$settings))
  extra <- list(plain, as.list(rlang::names2(candidates)))
  found <- run_trials("compare", what, as_options(settings, control), extra, ...)
  found["fastest"] <- list(if (!is.null(found$fastest)) as_settings(found$fastest))
  found$results <- as_table(
    found$results,
    name = "", outcome = "", cause = "", device = "", first_step = 0, step = 0, seconds = 0,
    peak_memory = 0, loss = 0, difference = 0, agrees = NA, speed = 0, settings = list()
  )
  as_result(found, "safefit_comparison")
}

run_trials <- function(.entry, .what, .options, .extra, ...) {
  call <- rlang::caller_env()
  force(.options)
  if (rlang::is_string(.what)) {
    subject <- list(expand_path(.what), as.list(as.character(unlist(list(...)))))
  } else {
    subject <- list(.what, capture_fit(.what, ..., call = call))
  }
  rlang::exec(core, .entry, !!!subject, .options, !!!.extra, call = call)
}

as_settings <- function(values) {
  structure(values, class = c("safefit_settings", "safefit_options"))
}

#' @export
plot.safefit_comparison <- function(x, ...) {
  results <- x$results[rev(seq_len(nrow(x$results))), ]
  by_step <- any(!is.na(results$step))
  failed <- results$outcome != "ok"
  differs <- results$agrees %in% FALSE
  time <- ifelse(failed, 0, if (by_step) results$step * 1000 else results$seconds)
  old <- graphics::par(mar = c(4, 1, 1, 1))
  on.exit(graphics::par(old))
  rows <- graphics::barplot(
    time,
    horiz = TRUE, space = 1, border = NA, col = ifelse(differs, 2, "grey60"),
    xlim = c(0, max(time, 1e-3, na.rm = TRUE)), ylim = c(0.5, 2 * nrow(results) + 1),
    xlab = if (by_step) "milliseconds a step" else "seconds", ...
  )
  note <- ifelse(
    failed, paste0(": ", results$outcome, ", ", results$cause), ifelse(differs, ": other numbers", "")
  )
  graphics::text(0, rows + 0.8, paste0(results$name, note), adj = 0, col = ifelse(failed | differs, 2, 1))
  invisible(x)
}
