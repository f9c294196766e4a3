# The core's own Python packages, which are fetched into a private folder where a Python lacks them.

dependencies_script <- function() {
  file.path(python_folder(), "safefit", "_standalone", "dependencies.py")
}

# The folder that `python` needs on its path, if any. `status` is that script's answer.
private_packages <- function(python, status) {
  if (!is.null(status$too_old)) {
    refuse(
      paste0("safefit needs Python 3.8 or later, and ", python, " is ", status$too_old, "."),
      ">" = "Choose another with `reticulate::use_python()`.",
      call = NULL
    )
  }
  if (length(status$to_fetch)) {
    fetch_packages(python, unlist(status$to_fetch), status$folder)
  }
  status$folder
}

fetch_packages <- function(python, packages, folder) {
  names <- toString(sub(">=.*", "", packages))
  what <- paste0(names, " (under 3 MB) into a folder of its own. Your Python is not changed.")
  if (interactive()) {
    message("safefit needs to download ", what)
    if (!isTRUE(utils::askYesNo("Download them now?"))) {
      refuse_without(names, python, packages, folder, "You chose not to download them.")
    }
  } else {
    message("safefit: downloading ", what)
  }
  done <- run_python(python, c(dependencies_script(), "fetch", find_uv()), stderr_to_stdout = TRUE)
  if (done$status != 0) {
    refuse_without(names, python, packages, folder, c("The download failed:", last_lines(done$stdout)))
  }
}

refuse_without <- function(names, python, packages, folder, why) {
  has_pip <- run_python(python, c("-m", "pip", "--version"))$status == 0
  installer <- if (has_pip) {
    c(python, "-m", "pip", "install")
  } else {
    c(c(find_uv(), "uv")[[1]], "pip", "install", "--python", python)
  }
  command <- paste(c(shell_word(installer), "--target", shell_word(c(folder, packages))), collapse = " ")
  bullets <- c(
    stats::setNames(why, c("x", rep(" ", length(why) - 1))),
    ">" = "Try again when you are online, or run this in a terminal:", " " = command
  )
  headline <- paste0("safefit needs the Python packages ", names, ".")
  refuse(with_bullets(headline, bullets), call = NULL)
}

shell_word <- function(words) {
  ifelse(grepl("^[-A-Za-z0-9_./:]+$", words), words, shQuote(words))
}

last_lines <- function(text) {
  utils::tail(Filter(nzchar, trimws(strsplit(text, "\n", fixed = TRUE)[[1]])), 3)
}

# Where reticulate looks for it, and keeps its own.
find_uv <- function() {
  own <- file.path(tools::R_user_dir("reticulate", "cache"), "uv", "bin", c("uv", "uv.exe"))
  found <- c(Sys.getenv("RETICULATE_UV"), getOption("reticulate.uv_binary"), Sys.which("uv"), own)
  utils::head(unname(found[file.exists(found)]), 1)
}
