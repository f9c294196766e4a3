#' Mend an installation of TensorFlow
#'
#' Runs [tf_doctor()], shows a plan with its download size, asks, carries the plan out, and runs the
#' doctor again. It reports only what that second run shows.
#'
#' Your own Python and files are never changed. Missing CUDA libraries go in a private folder, which
#' workers use at once. Packages that do not fit together are mended in a private copy of your Python,
#' and you are given the line that selects it. [tf_doctor()] lists each repair, with the line that
#' removes it.
#'
#' @inheritParams tf_doctor
#' @param ask Whether to ask before downloading. Outside an interactive session, a repair needs `FALSE`.
#' @param dry_run Whether only to show the plan.
#' @return Invisibly, a list with the `plan` (a data frame of `kind`, `summary` and `megabytes`), the
#'   `python` to use, the doctor's `findings` for it, `ok`, and the names of the checks that were `mended`.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' tf_repair(dry_run = TRUE)
#' }
#' @export
tf_repair <- function(python = NULL, ask = TRUE, dry_run = FALSE, worker = NULL) {
  if (!rlang::is_bool(ask) || !rlang::is_bool(dry_run)) {
    refuse("`ask` and `dry_run` must each be TRUE or FALSE.")
  }
  python <- as_python_path(python)
  local_installers()
  proposal <- tool("propose_repair", python, as_place(worker), python = python)
  is_wanted <- proposal$is_automatic && !dry_run
  consent <- if (is_wanted && ask) confirm("Carry out this plan?") else is_wanted
  # An interrupt kills the process that repairs, which then cannot tidy up.
  on.exit(tool("clear_repairs", python = python), add = TRUE, after = FALSE)
  done <- tool("conclude_repair", proposal$text, consent, python = python)
  if (is.null(python)) the$findings <- NULL
  done$plan <- as_table(done$plan, kind = "", summary = "", megabytes = 0)
  done$findings <- as_findings(done$findings)
  done$mended <- as.character(done$mended)
  invisible(as_result(done[names(done) != "outcome"], "safefit_repair"))
}

# Tells the core of the uv and conda that reticulate keeps, until the caller returns.
local_installers <- function(frame = parent.frame()) {
  conda <- tryCatch(reticulate::conda_binary(), error = function(error) NULL)
  found <- c(RETICULATE_UV = find_uv(), RETICULATE_CONDA = conda)
  found <- found[!nzchar(Sys.getenv(as.character(names(found)), names = TRUE)[names(found)])]
  if (length(found)) {
    do.call(Sys.setenv, as.list(found))
    do.call(on.exit, list(call("Sys.unsetenv", names(found)), add = TRUE), envir = frame)
  }
}
