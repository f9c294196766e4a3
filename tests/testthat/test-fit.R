test_that("safe_fit() is fit(), twice in a row, with the package's own defaults", {
  skip_if_bare()
  histories <- expect_same_as_fit(function(fit) {
    model <- small_model(layer_batch_normalization(), layer_dropout(rate = 0.2))
    first <- fit(model, x, y, validation_split = 0.25)
    second <- do.call(
      fit, list(object = model, x, y, epochs = 4, initial_epoch = 2, sample_weight = abs(x[, 1]))
    )
    list(model, first, second)
  })
  expect_length(histories[[1]]$metrics$loss, if (is_keras3) 1 else 10)
  drawn <- text_drawn_by(print(plot(histories[[2]], smooth = FALSE)))
  expect_identical(setdiff(c("loss", "epoch"), drawn), character())
})

test_that("named lists, data frames, sparse matrices and Keras' callbacks work", {
  skip_if_bare()
  expect_same_as_fit(function(fit) {
    inputs <- lapply(c(a = "a", b = "b"), function(name) layer_input(shape = 1, name = name))
    model <- keras_model(inputs, layer_dense(layer_concatenate(unname(inputs)), 2))
    compile(model, optimizer = "sgd", loss = "mse")
    stopping <- callback_early_stopping("loss", min_delta = 9, patience = 2)
    history <- fit(model, data.frame(a = x[, 1], b = x[, 2]), y, epochs = 9, callbacks = list(stopping))
    list(model, history, stopping$stopped_epoch)
  })
  sparse <- Matrix::Matrix(pmax(x, 0), sparse = TRUE)
  expect_same_as_fit(function(fit) {
    model <- small_model()
    list(model, fit(model, sparse, y, epochs = 1))
  })
})

test_that("a model with no R method takes R's numbers and data, and its history plots", {
  skip_if(front_end != "bare")
  seed_all()
  expected <- small_model()$fit(
    x, y, epochs = 2L, batch_size = 16L, validation_data = reticulate::tuple(x, y), verbose = 0L
  )
  seed_all()
  history <- safe_fit(
    small_model(), as.data.frame(x), y, epochs = 2, batch_size = 16, validation_data = list(x, y), verbose = 0
  )
  expect_identical(history$metrics$val_loss, unlist(expected$history$val_loss))
  expect_output(print(history), "Epochs: 2")
  expect_identical(setdiff(c("loss", "validation"), text_drawn_by(plot(history))), character())
})

test_that("predictions and evaluations are Keras' own, and progress reaches sink()", {
  model <- small_model()
  printed <- capture.output(suppressMessages(safe_fit(model, x, y, epochs = 2, verbose = 2)))
  expect_identical(grep("^Epoch", printed, value = TRUE), c("Epoch 1/2", "Epoch 2/2"))
  if (front_end == "bare") {
    expect_identical(safe_predict(model, x, verbose = 0), model$predict(x, verbose = 0L))
  } else {
    expect_identical(safe_predict(model, x, verbose = 0), predict(model, x, verbose = 0))
    expect_identical(safe_evaluate(model, x, y, verbose = 0), evaluate(model, x, y, verbose = 0))
  }
})

test_that("bad input is refused by name", {
  expect_error(safe_fit(lm(mpg ~ wt, mtcars)), "class lm.*safe_mode", class = "safefit_error")
  expect_error(safe_fit(unserialize(serialize(small_model(), NULL)), x, y), "session that has ended")
  expect_error(tf_settings(devise = "cpu"), "Did you mean `device`", class = "safefit_error")
  expect_error(tf_settings("cpu"), "must be named")
  expect_error(tf_settings(xla = NA), "must not be NA")
  expect_error(safe_fit(small_model(), x, y, settings = safe_control()), "must come from `tf_settings")
  expect_error(safe_fit(small_model(), x[, 1:3], y, verbose = 0), "shape", class = "safefit_job_error")
  expect_identical(safe_control(memory_limit = "8 GB", timeout = as.difftime(2, units = "mins"))$timeout, 120)
})

test_that("settings are read back, and a late Sys.setenv() reaches the worker", {
  skip_if_quick()
  skip_unless_r_code_travels()
  withr::local_envvar(LATE = "yes")
  look <- function() reticulate::import("os")$getenv("LATE")
  expect_identical(safe_run(look), "yes")
  safe_predict(
    small_model(), x, verbose = 0, settings = tf_settings(grappler = c(remapping = FALSE), threads = 1)
  )
  expect_mapequal(
    safe_last_run()$settings$in_effect, list(grappler = list(remapping = FALSE), threads = 1L, device = "cpu")
  )
  expect_output(print(safe_last_run()), "In effect: tf_settings(", fixed = TRUE)
})

test_that("safe mode catches a fit inside parsnip", {
  skip_if_quick()
  skip_if(front_end != "keras")
  skip_if_not_installed("parsnip")
  specification <- parsnip::set_engine(parsnip::mlp("regression", epochs = 2), "keras", verbose = 0)
  predictions <- with_safe_mode(predict(parsnip::fit(specification, mpg ~ wt, mtcars), mtcars))
  expect_identical(c(nrow(predictions), safe_last_run()$kind), c("32", "predict"))
})

test_that("a background fit gives the history of a foreground one", {
  skip_if_quick()
  seed_all()
  expected <- safe_fit(small_model(), x, y, epochs = 2, verbose = 0)
  seed_all()
  job <- safe_fit_bg(small_model(), x, y, epochs = 2, verbose = 0)
  expect_identical(job$result()$metrics, expected$metrics)
  expect_output(print(job), "ok, epoch 2 of 2")
})

test_that("a worker starts with Keras, not on attaching, and takes the first fit", {
  skip_if_quick()
  skip_if_bare()
  printed <- rscript(c(
    sprintf("library(%s); library(safefit); cat('python', reticulate::py_available(), '\\n')", front_end),
    "model <- layer_dense(keras_model_sequential(input_shape = 1), 1)",
    "compile(model, optimizer = 'sgd', loss = 'mse')",
    "family <- function() reticulate::import('psutil')$Process()$children(recursive = TRUE)",
    "pids <- function() vapply(family(), function(process) process$pid, 0)",
    "early <- pids()",
    "safe_fit(model, matrix(1:4), matrix(1:4), epochs = 1, verbose = 0)",
    "cat('early', length(early) >= 2, identical(pids(), early), safe_last_run()$status)"
  ))
  expect_match(printed, "python FALSE", all = FALSE)
  expect_match(printed, "early TRUE TRUE ok", all = FALSE)
})

test_that("R generators are read as far as under fit()", {
  skip_if_bare()
  calls <- ""
  generator <- function(mark) {
    function() {
      calls <<- paste0(calls, mark)
      list(x[1:8, ], y[1:8, ])
    }
  }
  safe_fit(
    small_model(), generator("t"),
    steps_per_epoch = 5, epochs = 2, validation_data = generator("v"), validation_steps = 3, verbose = 0
  )
  # As `fit()` calls them on an idle machine. On a busy one it varies.
  expect_identical(calls, if (is_keras3) "tvttttttvvvvtttttvv" else "tvtttttttvvvvvtttttvvvvv")
})
