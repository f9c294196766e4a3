#' Check an installation of TensorFlow
#'
#' Compares the processor, driver, GPUs, CUDA and cuDNN with what this TensorFlow needs, then trains
#' four tiny models on each device. Every probe runs in a throw-away worker, so this works even when
#' importing TensorFlow crashes. It prints each finding as it goes.
#'
#' @param python The Python to check, back to 3.6. By default, the one that keras3 or keras uses,
#'   or would use. It needs no package, and is not started inside the session.
#' @param worker A place from [safe_worker()], to check that instead.
#' @return A list with `ok`, and `findings`: a data frame of `check`, `status` (`"ok"`, `"warn"` or
#'   `"fail"`), `message`, `cause` and `fix`. Its `advice` offers [tf_repair()] where that can help.
#' @examplesIf safefit:::has_tensorflow()
#' \donttest{
#' checkup <- tf_doctor()
#' checkup$ok
#' }
#' @export
tf_doctor <- function(python = NULL, worker = NULL) {
  python <- as_python_path(python)
  local_installers()
  checkup <- tool("doctor", python, as_place(worker), python = python)
  if (is.null(python) && length(worker) == 0) the$findings <- checkup$findings
  checkup$findings <- as_findings(checkup$findings)
  checkup$advice <- as.character(checkup$advice)
  as_result(checkup, "safefit_checkup")
}

as_python_path <- function(python, call = rlang::caller_env()) {
  if (!is.null(python) && !rlang::is_string(python)) {
    refuse("`python` must be the path of a Python.", call = call)
  }
  if (!is.null(python)) expand_path(python)
}

as_findings <- function(rows) {
  as_table(rows, check = "", status = "", message = "", cause = "", fix = "")
}

# The core words what is printed.
as_result <- function(fields, class) {
  structure(fields[names(fields) != "text"], text = fields$text, class = c(class, "safefit_result"))
}

#' @export
print.safefit_result <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}
