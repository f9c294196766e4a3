the <- new.env(parent = emptyenv())

# By the name of the module that each package provides.
python_packages <- c(
  psutil = "psutil", cloudpickle = "cloudpickle", yaml = "pyyaml", pynvml = "nvidia-ml-py",
  numpy = "numpy"
)

.onLoad <- function(libname, pkgname) {
  if ("py_require" %in% getNamespaceExports("reticulate")) {
    getExportedValue("reticulate", "py_require")(unname(python_packages))
  }
}

.onAttach <- function(libname, pkgname) {
  keep_gpu_for_worker()
  if (!python_is_running()) {
    when_python_runs("worker", start_worker_early)
  }
}

# Python has been started, most likely to import Keras. Any failure is for the first call to report.
start_worker_early <- function() {
  uses_keras <- any(c("keras3", "keras", "tensorflow") %in% loadedNamespaces())
  if (uses_keras && "safefit" %in% .packages()) {
    try(core("start_early"), silent = TRUE)
  }
}

python_is_running <- function() {
  reticulate::py_available(initialize = FALSE)
}

# The Python core's entry points. The first use starts Python.
bridge <- function() {
  if (is.null(the$bridge)) {
    check_python_packages()
  }
  # Starting Python runs hooks, which may have come here first.
  if (is.null(the$bridge)) {
    module <- reticulate::import_from_path("safefit._r.bridge", python_folder())
    module$connect(helpers())
    reticulate::register_class_filter(add_condition_classes)
    the$bridge <- module
  }
  the$bridge
}

python_folder <- function() {
  system.file("python", package = "safefit", mustWork = TRUE)
}

check_python_packages <- function() {
  finder <- reticulate::import("importlib.util")
  is_absent <- vapply(names(python_packages), function(name) is.null(finder$find_spec(name)), NA)
  if (any(is_absent)) {
    python <- reticulate::py_config()$python
    command <- call("system2", python, c("-m", "pip", "install", unname(python_packages[is_absent])))
    rlang::abort(
      c(
        paste0("The Python in use lacks ", toString(python_packages[is_absent]), "."),
        i = paste("It is", python),
        ">" = paste("Run this, then try again:", deparse1(command, collapse = ""))
      ),
      class = "safefit_error",
      call = NULL
    )
  }
}

core <- function(name, ..., call = rlang::caller_env()) {
  entry <- bridge()$call
  with_conditions(entry(name, ...), call)
}

# For a result that R must not convert.
core_object <- function(name, ..., call = rlang::caller_env()) {
  entry <- reticulate::py_get_attr(bridge(), "call")
  with_conditions(reticulate::py_call(entry, name, ...), call)
}

# What the core asks of R.
helpers <- function() {
  list(
    write = write_console,
    environment = function() as.list(unclass(Sys.getenv())),
    signal_pending = function() signal_pending(NULL),
    worker_host = worker_host,
    session_packages = session_packages,
    load_packages = load_packages,
    restore_packages = restore_packages,
    clear_globals = clear_globals,
    call_function = call_function,
    random_seed = random_seed,
    set_random_seed = set_random_seed,
    # Before that, an R function that Python holds cannot be had back.
    can_carry_code = function() utils::packageVersion("reticulate") >= "1.29",
    box = box,
    unbox = function(box, convert) reticulate::r_to_py(box(), convert = convert),
    freeze = freeze,
    thaw = thaw,
    parent_of = parent_of,
    new_environment = new_environment,
    binding_names = binding_names,
    read_binding = read_binding,
    write_binding = write_binding,
    is_empty_function = function(fn) is.function(fn) && identical(as.list(body(fn)), list(quote(`{`))),
    is_viewer = function(fn) is.function(fn) && inherits(environment(fn)$self, "KerasMetricsCallbackV2"),
    viewer_is_watched = function(fn) {
      isTRUE(environment(fn)$self$view_metrics) || tfruns::is_run_active()
    }
  )
}

# Returns whether the user interrupted, since some versions of reticulate let that jump past Python.
write_console <- function(stream, text) {
  tryCatch(
    {
      if (stream == "stdout") cat(text) else message(text, appendLF = FALSE, domain = NA)
      utils::flush.console()
      FALSE
    },
    interrupt = function(interrupt) TRUE
  )
}
