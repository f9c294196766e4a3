# A share of 1 is 2 GB of input and 100 million parameters.
large_problem <- function(share, units = 1e4 * share) {
  rows <- 5e4 * share
  generator <- reticulate::import("numpy", convert = FALSE)$random$default_rng(1L)
  x <- generator$random(reticulate::tuple(as.integer(rows), 10000L), "float32")
  model <- layer_dense(layer_dense(keras_model_sequential(input_shape = 1e4), units), 1)
  compile(model, optimizer = optimizer_sgd(1e-6), loss = "mse")
  list(model = model, x = x, y = numeric(rows))
}

steps_of <- function(fit, made, steps, epochs = 1) {
  with(made, seconds(fit(model, x, y, epochs = epochs, steps_per_epoch = steps, verbose = 0)))
}

# With one step, what safe_fit() adds is its fixed cost.
fixed_cost <- function(share) {
  results <- replicate(min(repeats, 3), {
    safe_stop_workers()
    training(safe_fit, "iris", 1)()
    plain <- large_problem(share)
    again <- c(steps_of(fit, plain, 1), steps_of(fit, plain, 1))
    made <- large_problem(share)
    c(again, steps_of(safe_fit, made, 1), steps_of(safe_fit, made, 1))[c(1, 3, 2, 4)]
  })
  rownames(results) <- rep(c("fit()", "safe_fit()"), 2)
  size <- sprintf("%g GB of input and %g million parameters", 2 * share, 100 * share)
  report(paste("One step with", size), results[1:2, , drop = FALSE])
  report("The same call again", results[3:4, , drop = FALSE])
}

five_minutes <- function() {
  made <- large_problem(1)
  steps_of(fit, made, 1)
  step <- (steps_of(fit, made, 41) - steps_of(fit, made, 1)) / 40
  a_minute <- round(60 / step)
  ways <- lapply(list("fit()" = fit, "safe_fit()" = safe_fit), function(fit) {
    function() steps_of(fit, large_problem(1), a_minute, epochs = 5)
  })
  race("Five epochs of a minute with 2 GB of input and 100 million parameters", ways, times = 1)
}

# In a new session, whose peak is not yet set, and with a model too small to count.
copies_of_data <- function() {
  measure <- function(package, large_problem, is_safe) {
    suppressMessages(library(package, character.only = TRUE))
    peak <- function() reticulate::py_eval("__import__('resource').getrusage(0).ru_maxrss * 1024.0")
    train <- function(made) {
      with(made, (if (is_safe) safefit::safe_fit else fit)(model, x, y, epochs = 1, verbose = 0))
      peak() + if (is_safe) safefit::safe_last_run()$attempts$peak_memory else 0
    }
    without_data <- train(large_problem(0.001, units = 1))
    (train(large_problem(1, units = 1)) - without_data) / 2e9
  }
  copies <- vapply(c(FALSE, TRUE), function(safe) callr::r(measure, list(package, large_problem, safe)), 0)
  cat("\nPeak resident memory of session and worker, in copies of 2 GB of input\n")
  cat(sprintf("  %-28s %6.2f\n", c("fit()", "safe_fit()"), copies), sep = "")
}
