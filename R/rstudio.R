# RStudio's addins, which inst/rstudio/addins.dcf lists, and its Viewer.

run_script_addin <- function() {
  script <- rstudioapi::getSourceEditorContext()
  if (is.null(script) || !grepl("[.](r|py)$", script$path, ignore.case = TRUE)) {
    refuse("Open a script, and save it as an .R or .py file first.", call = NULL)
  }
  rstudioapi::documentSave(script$id)
  rstudioapi::sendToConsole(paste0("safefit::safe_run(", encodeString(script$path, quote = '"'), ")"))
}

doctor_addin <- function() {
  rstudioapi::sendToConsole("safefit::tf_doctor()")
}

# As plain text, since it is to be copied into a bug report, and quotes the user's logs.
show_in_viewer <- function(text, viewer = getOption("viewer")) {
  if (is.function(viewer)) {
    file <- tempfile("safefit-report-", fileext = ".html")
    escaped <- gsub("<", "&lt;", gsub("&", "&amp;", text, fixed = TRUE), fixed = TRUE)
    style <- "white-space: pre-wrap; user-select: all"
    page <- c(
      '<!DOCTYPE html><meta charset="utf-8"><title>safefit report</title>',
      "<p>Read it for anything private. Then click it, copy it, and paste it into your bug report.</p>",
      paste0('<pre style="', style, '">', escaped, "</pre>")
    )
    writeLines(enc2utf8(for_python(page)), file, useBytes = TRUE)
    viewer(file)
  }
}
