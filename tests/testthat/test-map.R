test_that("on daemons, a crash or a lost daemon costs one row, and finished runs are skipped", {
  skip_if(front_end != "bare", "once is enough")
  skip_if_not_installed("mirai")
  skip_on_os("windows")
  mirai::daemons(url = "tcp://127.0.0.1:0")
  withr::defer(mirai::daemons(0))
  mirai::launch_local(3)
  deadline <- Sys.time() + 60
  while (mirai::status()$connections < 3 && Sys.time() < deadline) Sys.sleep(0.1)
  control <- safe_control(run_dir = withr::local_tempdir())
  task <- function(what, offset) {
    psutil <- reticulate::import("psutil")
    if (what == "crash") reticulate::import("os")$abort()
    if (what == "lose") psutil$Process()$parent()$parent()$kill()
    if (what == "lose") Sys.sleep(60)
    c(
      stats::runif(1) + offset, reticulate::import("numpy")$random$rand(),
      as.numeric(Sys.getenv("OMP_NUM_THREADS", 0))
    )
  }
  set.seed(1)
  runs <- safe_map(c("a", "crash", "lose", "b"), task, offset = 1, control = control)
  expect_identical(runs$status, c("ok", "crashed", "crashed", "ok"))
  expect_identical(runs$cause, c(NA, "unknown", "killed", NA))
  expect_identical(runs$value[[1]][[3]], max(1, parallel::detectCores() %/% 3))

  mirai::daemons(0)
  again <- safe_map(c("b", "c"), task, offset = 1, control = control)
  expect_identical(list(again$skipped, again$value[[1]]), list(c(TRUE, FALSE), runs$value[[4]]))
  set.seed(1)
  expect_identical(safe_map("a", task, offset = 1)$value[[1]][1:2], runs$value[[1]][1:2])
})

test_that("models come back usable, and seeded", {
  skip_if_quick()
  set.seed(1)
  inputs <- x
  module <- if (front_end == "keras") "tf_keras" else "keras"
  runs <- safe_map(data.frame(units = 3L), function(units) {
    keras <- reticulate::import(module)
    model <- keras$Sequential(list(keras$layers$Dense(units)))
    list(model = model, predicted = model$predict(inputs, verbose = 0L))
  })
  value <- runs$value[[1]]
  expect_identical(value$model$predict(x, verbose = 0L), value$predicted)
  expect_output(print(runs), "<list>")
})

test_that("daemons on one machine never share a GPU", {
  skip_if(front_end != "bare", "once is enough")
  skip_if_not_installed("mirai")
  skip_on_os(c("windows", "mac"))
  # An empty file passes for a driver, since these runs never load it.
  folder <- withr::local_tempdir()
  file.create(file.path(folder, "libcuda.so.1"))
  withr::with_envvar(
    c(LD_LIBRARY_PATH = paste0(folder, ":", Sys.getenv("LD_LIBRARY_PATH")), CUDA_VISIBLE_DEVICES = "3,5"),
    mirai::daemons(3)
  )
  withr::defer(mirai::daemons(0))
  runs <- safe_map(1:3, function(i) {
    file.create(file.path(folder, paste("started", i)))
    while (length(dir(folder, "started")) < 3) Sys.sleep(0.1)
    Sys.getenv("CUDA_VISIBLE_DEVICES")
  }, control = safe_control(timeout = 120))
  expect_setequal(unlist(runs$value), c("3", "5", "-1"))
})
