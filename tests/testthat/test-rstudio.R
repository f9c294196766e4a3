test_that("the addin saves the open script, and sends a call that names it whatever it is called", {
  skip_if_not_installed("rstudioapi")
  path <- 'C:/my "work"\\); stop(1) #.R'
  saved <- sent <- NULL
  local_mocked_bindings(
    getSourceEditorContext = function() list(id = "7", path = path),
    documentSave = function(id) saved <<- id,
    sendToConsole = function(code) sent <<- code,
    .package = "rstudioapi"
  )
  run_script_addin()
  expect_identical(list(saved, str2lang(sent)), list("7", bquote(safefit::safe_run(.(path)))))
  path <- ""
  expect_error(run_script_addin(), "save it", class = "safefit_error")
})

test_that("each addin has its function", {
  bindings <- read.dcf(system.file("rstudio", "addins.dcf", package = "safefit"))[, "Binding"]
  expect_true(all(vapply(mget(bindings, asNamespace("safefit")), is.function, NA)))
})

test_that("a report stays text in the Viewer", {
  page <- show_in_viewer("<script>a & b</script>", viewer = readLines)
  expect_match(page[[3]], ">&lt;script>a &amp; b&lt;/script></pre>", fixed = TRUE)
})
