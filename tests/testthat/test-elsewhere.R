# A real sshd on loopback, whose sessions see neither this session's files nor the installed package.
local_far_side <- function(frame = parent.frame()) {
  script <- normalizePath(testthat::test_path("..", "python", "far_side.py"), mustWork = FALSE)
  testthat::skip_if_not(file.exists(script), "needs the repository")
  folder <- withr::local_tempdir(.local_envir = frame)
  python <- reticulate::py_config()$python
  server <- processx::process$new(python, c(script, "serve", folder), stdin = "|", stdout = "|")
  withr::defer(
    {
      safe_stop_workers()
      close(server$get_input_connection())
      server$wait(5000)
    },
    frame
  )
  server$poll_io(30000)
  answer <- server$read_output_lines(1)
  testthat::skip_if(identical(answer, "impossible"), "needs sshd and mount namespaces")
  stopifnot(identical(answer, "ready"))
  withr::local_path(file.path(folder, "bin"), .local_envir = frame)
  withr::local_dir(file.path(folder, "home"), .local_envir = frame)
  folder
}

test_that("a place is checked, and prints as it is written", {
  expect_error(safe_worker(ssh = NA), "`ssh` must be a string", class = "safefit_error")
  expect_error(safe_control(worker = "box"), "must come from `safe_worker", class = "safefit_error")
  expect_error(safe_control(worker = safe_worker(ssh = "a", wsl = TRUE)), "only one", class = "safefit_error")
  expect_output(print(safe_worker(wsl = TRUE)), "safe_worker(wsl = TRUE)", fixed = TRUE)
  expect_identical(
    format(safe_control(worker = safe_worker(command = "srun -G 1"))),
    'safe_control(worker = safe_worker(command = c("srun", "-G", "1")))'
  )
})

test_that("R code in a model trains over ssh with the same bits, and needs an R there only if eager", {
  skip_if_quick()
  skip_if_bare()
  skip_on_os(c("windows", "mac"))
  folder <- local_far_side()
  there <- safe_control(worker = safe_worker(ssh = "box"))
  power <- 2
  loss <- function(y_true, y_pred) (y_true - y_pred)^power
  seen <- list()
  weights <- lapply(list(fit, function(...) safe_fit(..., control = there)), function(train) {
    seed_all()
    model <- small_model(loss = loss)
    note <- callback_lambda(on_epoch_end = function(epoch, logs) seen <<- c(seen, logs$loss))
    callbacks <- list(note, callback_csv_logger(paste0(length(seen), ".csv")))
    suppressMessages(train(model, x, y, epochs = 2, verbose = 0, callbacks = callbacks))
    model$get_weights()
  })
  expect_identical(weights[[2]], weights[[1]])
  expect_identical(seen[3:4], seen[1:2])
  expect_identical(readLines("2.csv"), readLines("0.csv"))

  python <- reticulate::py_config()$python
  processx::run(python, c("-m", "venv", "--without-pip", "--system-site-packages", file.path(folder, "no-r")))
  no_r <- safe_worker(command = c("env", "PATH=/nowhere", "/bin/sh", "-c", 'exec /bin/"$0"'))
  no_r$python <- file.path(folder, "no-r", "bin", "python")
  control <- safe_control(worker = no_r)
  seed_all()
  model <- small_model(loss = loss)
  suppressMessages(safe_fit(model, x, y, epochs = 2, verbose = 0, control = control))
  expect_identical(model$get_weights(), weights[[1]])
  model$compile(optimizer = "adam", loss = loss, run_eagerly = TRUE)
  expect_error(
    suppressMessages(safe_fit(model, x, y, control = control)), "It has no R", class = "safefit_error"
  )
})
