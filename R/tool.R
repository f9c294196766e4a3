# The doctor, the diagnosis and the report must work where Python is broken. So until something else
# has started Python in the session, they run in a process of their own.

tool <- function(name, ..., python = NULL, call = rlang::caller_env()) {
  if (python_is_running()) {
    return(core(name, ..., call = call))
  }
  host <- tool_host(python, reuse = name %in% c("diagnose", "format_diagnosis"), call)
  file <- tempfile("safefit-", fileext = ".json")
  on.exit(unlink(file))
  request <- list(name = name, args = list(...), findings = the$findings)
  jsonlite::write_json(request, file, auto_unbox = TRUE, null = "null", digits = NA)
  done <- run_python(
    host$python, c(file.path(python_folder(), "safefit", "_launch.py"), host$folder, "tool", file),
    stdout_callback = function(text, process) show_output("stdout", text),
    stderr_line_callback = function(line, process) if (startsWith(line, "safefit:")) message(line)
  )
  if (done$status != 0) {
    refuse_python(host$python, done$stderr, call)
  }
  answer <- jsonlite::read_json(file)
  if (!is.null(answer$condition)) signal_condition(answer$condition, call)
  answer$value
}

# A Python that can run the core, and the folder of packages that it needs for that.
tool_host <- function(preferred, reuse, call) {
  if (reuse && !is.null(the$host) && all(file.exists(unlist(the$host)))) {
    return(the$host)
  }
  python <- preferred
  status <- if (!is.null(python)) tryCatch(status_of(python, call), error = function(error) NULL)
  if (is.null(status) || !is.null(status$too_old)) {
    python <- python_of_keras(call)
    status <- status_of(python, call)
  }
  the$host <- list(python = python, folder = private_packages(python, status))
  the$host
}

status_of <- function(python, call) {
  done <- run_python(python, dependencies_script())
  if (done$status != 0) {
    refuse_python(python, done$stderr, call)
  }
  jsonlite::parse_json(utils::tail(last_lines(done$stdout), 1))
}

refuse_python <- function(python, printed, call) {
  why <- last_lines(printed)
  refuse(
    paste0("This Python does not work: ", python),
    stats::setNames(why, rep(" ", length(why))),
    ">" = "Install it again, or choose another with `reticulate::use_python()`.",
    call = call
  )
}

# With the search paths that reticulate would give it.
run_python <- function(python, args, ...) {
  before <- function(name, folders) {
    paths <- c(folders[dir.exists(folders)], Filter(nzchar, Sys.getenv(name)))
    stats::setNames(paste(paths, collapse = .Platform$path.sep), name)
  }
  home <- dirname(python)
  env <- before("PATH", c(home, file.path(home, "Library", "bin")))
  if (Sys.info()[["sysname"]] == "Linux") {
    env <- c(env, before("LD_LIBRARY_PATH", file.path(dirname(home), "lib")))
  }
  processx::run(
    python, args, error_on_status = FALSE, env = c("current", env), encoding = "UTF-8",
    windows_hide_window = TRUE, ...
  )
}

# The Python that keras3 or keras uses, or would use, found without starting it.
python_of_keras <- function(call) {
  packages <- Filter(function(name) nzchar(system.file(package = name)), c("keras3", "keras"))
  is_loaded <- any(c(packages, "tensorflow") %in% loadedNamespaces())
  is_chosen <- nzchar(Sys.getenv("RETICULATE_PYTHON")) ||
    !is.null(get0(".globals", asNamespace("reticulate"))$required_python_version)
  python <- tryCatch(
    if (is_loaded || is_chosen || length(packages) == 0) discover_python() else discover_apart(packages[[1]]),
    error = function(error) refuse("No working Python was found.", x = conditionMessage(error), call = call)
  )
  if (length(python) == 0) {
    refuse("No Python was found.", ">" = "Run `keras3::install_keras()`.", call = call)
  }
  python
}

discover_python <- function() {
  reticulate::py_discover_config()$python
}

# In another R, since keras3 and keras cannot share a session, and the user has not chosen yet.
discover_apart <- function(package) {
  file <- tempfile("safefit-")
  on.exit(unlink(file))
  host <- worker_host()
  code <- "a <- commandArgs(TRUE); loadNamespace(a[1]); saveRDS(safefit:::discover_python(), a[2])"
  done <- processx::run(
    host$command[[1]], c("--vanilla", "-e", code, package, file),
    error_on_status = FALSE, env = c("current", unlist(host$env)), windows_hide_window = TRUE,
    stderr_callback = function(text, process) show_output("stderr", text)
  )
  if (done$status != 0) stop("See the lines above.")
  readRDS(file)
}
