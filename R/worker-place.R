#' Where the worker runs
#'
#' Trains in WSL, on another machine or in another Python, while the model, your callbacks and your plots
#' stay in the session. Pass the result as `safe_control(worker = )`.
#'
#' The far side needs `sh` and a Python with the session's versions of Python, Keras and NumPy. Where it
#' has none, you are offered one: see [tf_repair()]. No files are shared. safefit sends its own code and your
#' data, brings checkpoints and the files of Keras' callbacks home, and leaves nothing there.
#' **The far side can run code in your session, so use only machines that you trust.**
#'
#' @param python A Python there, such as `"~/venv/bin/python"`. By default one that fits is looked for. Given
#'   alone, it is another Python on this machine.
#' @param ssh A host, as the system's `ssh` takes it. Ports, users and keys go in `~/.ssh/config`.
#' @param wsl `TRUE` for the default distribution of the Windows Subsystem for Linux, or the name of one.
#' @param command Any prefix that gives a process's standard input and output, such as
#'   `"docker run -i --gpus all IMAGE"` or `c("srun", "--gres=gpu:1")`.
#' @return A description of the place. With no argument, it is the session's own Python.
#' @seealso `vignette("elsewhere", package = "safefit")`
#' @examples
#' safe_worker(wsl = TRUE)
#' safe_worker(ssh = "gpu-box", python = "~/venv/bin/python")
#' @export
safe_worker <- function(python = NULL, ssh = NULL, wsl = NULL, command = NULL) {
  place <- Filter(Negate(is.null), list(python = python, ssh = ssh, wsl = wsl, command = command))
  for (name in names(place)) {
    value <- place[[name]]
    is_text <- is.character(value) || (name == "wsl" && is.logical(value))
    if (!is_text || anyNA(value) || length(value) == 0 || (length(value) > 1 && name != "command")) {
      refuse(paste0("`", name, "` must be ", if (name == "wsl") "TRUE, FALSE or ", "a string."))
    }
  }
  if (identical(names(place), "python")) place$python <- expand_path(python)
  structure(lapply(place, unname), class = "safefit_worker")
}

#' @export
print.safefit_worker <- function(x, ...) {
  print(as.call(c(quote(safe_worker), unclass(x))))
  invisible(x)
}

# For the core, which checks the rest.
as_place <- function(worker, call = rlang::caller_env()) {
  if (!is.null(worker) && !is.list(worker)) {
    refuse("`worker` must come from `safe_worker()`.", call = call)
  }
  unclass(worker)
}
