# R code in a model is traced in the session, so it reads what it would under fit(), and no worker needs an R.

worker_is_r <- function() {
  family <- reticulate::import("psutil")$Process()$children(recursive = TRUE)
  any(vapply(family, function(process) any(grepl("safefit:::work", process$cmdline())), NA))
}

weighted <- function(weight) {
  function(truth, guess) {
    tf <- reticulate::import("tensorflow")
    tf$multiply(tf$math$squared_difference(truth, guess), weight())
  }
}

test_that("a loss reads options, computed names and a connection, and needs no R in the worker", {
  skip_if_bare()
  safe_stop_workers()
  withr::local_options(safefit_test.weight = 10)
  journal <- withr::local_connection(file(withr::local_tempfile(), "w"))
  weight_of_errors <- 3
  loss <- weighted(function() {
    writeLines("traced", journal)
    getOption("safefit_test.weight", 1) * get0(paste0("weight_of_", "errors"), ifnotfound = 1)
  })
  expect_same_as_fit(function(fit) {
    model <- small_model(loss = loss)
    list(model, fit(model, x, y, epochs = 2))
  })
  expect_true(safe_last_run()$exact)
  expect_false(worker_is_r())
})

test_that("random programs whose R code reads changing state give Keras' own result", {
  skip_if_bare()
  skip_if_quick()
  world <- new.env()
  layer_gain <- Layer("Gain", call = function(inputs, ...) inputs * world$gain)
  change <- function(model) {
    world$weight <- world$weight + 1
    world$gain <- world$gain * 0.8
  }
  fit_with <- function(model, edit) {
    hook <- callback_lambda(on_epoch_end = function(epoch, logs) {
      edit(model)
      model$make_train_function()
      NULL
    })
    fit(model, x, y, epochs = 2, validation_split = 0.2, callbacks = list(hook), verbose = 0)$metrics
  }
  recompile <- function(model) model$compile(optimizer = "sgd", loss = weighted(function() world$weight))
  actions <- list(
    change = change,
    compile = recompile,
    trace_again = function(model) is.null(model$make_train_function(force = TRUE)),
    freeze = function(model) is.null(reticulate::py_set_attr(model$layers[[1]], "trainable", FALSE)),
    stop_workers = function(model) is.null(safe_stop_workers()),
    fit = function(model) fit(model, x, y, epochs = 1, verbose = 0)$metrics,
    change_in_fit = function(model) fit_with(model, change),
    compile_in_fit = function(model) fit_with(model, recompile),
    step = function(model) unlist(model$train_on_batch(x[1:8, ], y[1:8, ])),
    predict = function(model) predict(model, x, verbose = 0),
    save_and_load = function(model) {
      file <- withr::local_tempfile(fileext = ".weights.h5")
      saver <- callback_model_checkpoint(file, save_weights_only = TRUE)
      fit(model, x, y, epochs = 1, callbacks = list(saver), verbose = 0)
      model$load_weights(file)
      model$get_weights()
    }
  )
  for (number in seq_len(as.integer(Sys.getenv("SAFEFIT_TEST_PROGRAMS", "3")))) {
    set.seed(number)
    program <- data.frame(
      action = sample(names(actions), 8, replace = TRUE), model = sample(2, 8, replace = TRUE),
      is_safe = stats::runif(8) < 0.8
    )
    run <- function(may_be_safe) {
      seed_all()
      list2env(list(weight = 1, gain = 1), world)
      shared <- layer_dense(units = 8)
      models <- replicate(2, small_model(shared, layer_gain(), loss = weighted(function() world$weight)))
      lapply(seq_len(nrow(program)), function(i) {
        act <- function() actions[[program$action[[i]]]](models[[program$model[[i]]]])
        seen <- if (may_be_safe && program$is_safe[[i]]) suppressMessages(with_safe_mode(act())) else act()
        list(seen, lapply(models, function(model) model$get_weights()))
      })
    }
    expect_identical(run(TRUE), run(FALSE), info = paste(program$action, collapse = ", "))
  }
})

# It has all the kinds of R code that Keras calls outside of a trace.
model_with_r_classes <- function(...) {
  layer_scale <- Layer(
    "Scale",
    initialize = function(factor, ...) {
      super$initialize(...)
      self$factor <- factor
    },
    call = function(inputs, ...) inputs * self$factor,
    get_config = function() c(super$get_config(), list(factor = self$factor))
  )
  metric_total <- new_metric_class(
    "Total",
    initialize = function(...) {
      super$initialize(...)
      self$total <- self$add_weight(name = "total", shape = list(), initializer = "zeros")
    },
    update_state = function(y_true, y_pred, ...) self$total$assign_add(tensorflow::tf$reduce_sum(y_pred)),
    result = function() self$total * 2,
    reset_state = function() self$total$assign(0)
  )
  model <- small_model(layer_scale(factor = 3), ...)
  metrics <- list(metric_total(name = "total"))
  model$compile(optimizer = "adam", loss = weighted(function() 2), metrics = metrics)
  list(model = model, classes = list(Scale = layer_scale))
}

test_that("R metrics and saved R layers work, in the background too", {
  skip_if_bare()
  skip_if_quick()
  safe_stop_workers()
  in_background <- function(model, ...) safe_fit_bg(model, ...)$result()
  results <- lapply(list(fit, safe_fit, in_background), function(train) {
    seed_all()
    made <- model_with_r_classes()
    file <- withr::local_tempfile(fileext = if (is_keras3) ".keras" else "")
    saver <- callback_model_checkpoint(file)
    history <- suppressMessages(
      train(made$model, x, y, epochs = 2, validation_split = 0.2, callbacks = list(saver), verbose = 0)
    )
    load <- if (is_keras3) load_model else load_model_tf
    loaded <- load(file, custom_objects = made$classes, compile = FALSE)
    expect_identical(worker_is_r(), identical(train, in_background))
    list(history$metrics, made$model$get_weights(), predict(loaded, x, verbose = 0))
  })
  expect_identical(results[[2]], results[[1]])
  expect_identical(results[[3]], results[[1]])
})

test_that("a background fit with an R loss and a ModelCheckpoint needs no R in the worker", {
  skip_if_bare()
  skip_if_quick()
  safe_stop_workers()
  file <- withr::local_tempfile(fileext = if (is_keras3) ".keras" else ".h5")
  job <- safe_fit_bg(
    small_model(loss = weighted(function() 2)), x, y, epochs = 2, callbacks = callback_model_checkpoint(file)
  )
  expect_length(suppressMessages(job$result())$metrics$loss, 2)
  expect_true(file.exists(file))
  expect_false(worker_is_r())
})

test_that("a new session resumes a run with its R code", {
  skip_if_bare()
  skip_if_quick()
  seed_all()
  expected <- model_with_r_classes(py_keras()$layers$Activation("linear"))$model
  history <- fit(expected, x, y, epochs = 3, shuffle = FALSE, verbose = 0)
  seed_all()
  model <- model_with_r_classes(dying_layer())$model
  expect_error(
    safe_fit(model, x, y, epochs = 3, shuffle = FALSE, verbose = 0, control = stop_at_crash),
    class = "safefit_crash"
  )
  file <- withr::local_tempfile()
  printed <- rscript(sprintf(
    "library(%s); done <- safefit::safe_resume(%s)
    saveRDS(list(done$history$metrics, as.array(done$model(matrix(1, 1, 4)))), %s)",
    front_end, deparse(safe_last_run()$dir), deparse(file)
  ))
  expect_true(file.exists(file), info = paste(printed, collapse = "\n"))
  expect_identical(readRDS(file), list(history$metrics, as.array(expected(matrix(1, 1, 4)))))
})
