# A share of 1 is 2 GB of input and 100 million parameters.
large_problem <- function(share, units = 1e4 * share) {
  rows <- 5e4 * share
  generator <- reticulate::import("numpy", convert = FALSE)$random$default_rng(1L)
  x <- generator$random(reticulate::tuple(as.integer(rows), 10000L), "float32")
  model <- layer_dense(layer_dense(keras_model_sequential(input_shape = 1e4), units), 1)
  compile(model, optimizer = optimizer_sgd(1e-6), loss = "mse")
  list(model = model, x = x, y = numeric(rows))
}

# Calls `measure(fit, ...)` in a new, warmed session, since TensorFlow keeps gigabytes of each problem.
apart <- function(way, measure, ...) {
  session <- function(package, way, measure, ...) {
    package <<- package
    suppressMessages(library(package, character.only = TRUE))
    library(safefit)
    source("tools/bench/race.R")
    source("tools/bench/large.R")
    fit <- get(sub("()", "", way, fixed = TRUE))
    training(fit, "iris", 1)()
    measure(fit, ...)
  }
  callr::r(session, list(package, way, measure, ...))
}
two_ways <- c("fit()" = "fit()", "safe_fit()" = "safe_fit()")

# Seconds for each of several calls on one problem.
calls_of <- function(fit, share, steps, epochs = 1) {
  with(large_problem(share), vapply(steps, function(count) {
    # Without `batch_size`, Keras would share all the rows out among these few steps.
    seconds(fit(model, x, y, batch_size = 32, epochs = epochs, steps_per_epoch = count, verbose = 0))
  }, 0))
}

# With one step, what safe_fit() adds is its fixed cost.
fixed_cost <- function(share) {
  results <- replicate(min(repeats, 3), vapply(two_ways, apart, numeric(2), calls_of, share, c(1, 1)))
  size <- sprintf("%g GB of input and %g million parameters", 2 * share, 100 * share)
  report(paste("One step with", size), as.matrix(results[1, , ]))
  report("The same call again", as.matrix(results[2, , ]))
}

# With a model too small to count.
copies_of_data <- function() {
  measure <- function(fit) {
    peak <- function() {
      own <- reticulate::py_eval("__import__('resource').getrusage(0).ru_maxrss * 1024.0")
      own + if (identical(fit, safe_fit)) safe_last_run()$attempts$peak_memory else 0
    }
    without_data <- peak()
    with(large_problem(1, units = 1), fit(model, x, y, epochs = 1, verbose = 0))
    (peak() - without_data) / 2e9
  }
  cat("\nPeak resident memory of session and worker, in copies of 2 GB of input\n")
  cat(sprintf("  %-28s %6.2f\n", two_ways, vapply(two_ways, apart, 0, measure)), sep = "")
}
