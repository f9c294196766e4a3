# Usage: Rscript run-page.R PAGE check|write. Runs a page's R blocks in order, and fails if one does.
# `write` puts what they print into the page, so that building the package needs no TensorFlow.
# A comment `<!-- r: CODE -->` is run unseen, and `<!-- not run -->` spares the block that follows it.
arguments <- commandArgs(trailingOnly = TRUE)
page <- normalizePath(arguments[[1]])
is_writing <- arguments[[2]] == "write"
has_keras3 <- nzchar(system.file(package = "keras3"))
if (is_writing && !has_keras3) stop("The pages show keras3, so writing them needs it.")
repository <- getwd()
setwd(Sys.getenv("WORK"))
options(cli.num_colors = 1, cli.unicode = FALSE, cli.progress_show_after = Inf, width = 100)

# What a terminal would be left showing, with this machine's folders named as a user's are.
as_shown <- function(lines) {
  places <- c(Sys.getenv("XDG_CACHE_HOME"), file.path(repository, ".legacy", "tf2.6"), Sys.getenv("WORK"))
  names <- c("~/.cache", "~/.virtualenvs/r-tensorflow", "~/project")
  lines <- gsub("\033\\[[0-9;]*m|\b", "", sub("^#> .*\r", "#> ", lines))
  for (i in seq_along(places)) lines <- gsub(places[[i]], names[[i]], lines, fixed = TRUE)
  sub(" +$", "", lines)
}

run_block <- function(code) {
  code <- code[!startsWith(code, "#>")]
  if (!has_keras3) code <- sub("library(keras3)", "library(keras)", code, fixed = TRUE)
  chunk <- c("```{r, collapse = TRUE, comment = '#>', error = FALSE}", code, "```")
  knitted <- as_shown(strsplit(knitr::knit(text = chunk, quiet = TRUE, envir = globalenv()), "\n")[[1]])
  fences <- which(startsWith(knitted, "```"))
  knitted[setdiff(seq(min(fences), max(fences)), fences)]
}

run_page <- function(lines) {
  written <- shown <- character()
  unseen <- list(
    expect = function(...) {
      for (pattern in c(...)) {
        if (!any(grepl(pattern, shown[startsWith(shown, "#>")]))) {
          stop("It does not print ", pattern, ":\n", paste(shown, collapse = "\n"))
        }
      }
    },
    hide_output = function() written <<- written[!startsWith(written, "#>")],
    abort_a_session = function() {
      block <- lines[seq(grep("^x <- array", lines), grep("^history <- safe_fit", lines))]
      code <- c("library(keras); library(safefit)", sub("safe_fit", "fit", block[!startsWith(block, "#>")]))
      opt_out <- "options(safefit.hide_gpu = FALSE)"
      writeLines(c(opt_out, code), "dies.R")
      stopifnot(processx::run("Rscript", "dies.R", error_on_status = FALSE)$status == -6)
      Sys.sleep(3) # Its death is recorded by a process that outlives it.
    }
  )
  while (length(lines)) {
    count <- 1
    if (lines[[1]] == "```r" && !identical(utils::tail(written, 1), "<!-- not run -->")) {
      count <- match("```", lines)
      shown <- run_block(lines[2:(count - 1)])
      written <- c(written, "```r", shown, "```")
    } else {
      if (startsWith(lines[[1]], "<!-- r: ")) {
        eval(parse(text = gsub("^<!-- r: | -->$", "", lines[[1]])), unseen, globalenv())
      }
      written <- c(written, lines[[1]])
    }
    lines <- lines[-seq_len(count)]
  }
  written
}

written <- run_page(readLines(page, encoding = "UTF-8"))
if (is_writing) writeLines(written, page, useBytes = TRUE)
