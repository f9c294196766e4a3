# The problems, and the timing of ways to solve them.

# Self-contained, so that callr and mirai can run it too.
problem <- function(kind, package) {
  suppressMessages(library(package, character.only = TRUE))
  set.seed(1)
  if (kind == "iris") {
    x <- scale(as.matrix(iris[1:4]))
    y <- diag(3)[as.integer(iris$Species), ]
    model <- layer_dense(keras_model_sequential(input_shape = 4), 16, activation = "relu")
  } else {
    x <- array(stats::rnorm(1600 * 25), c(1600, 5, 5, 1))
    y <- x[, 1:4, 1, 1] + stats::rnorm(1600 * 4, sd = 3)
    model <- keras_model_sequential(input_shape = c(5, 5, 1))
    for (filters in c(16, 16, 32, 32)) layer_conv_2d(model, filters, 3, padding = "same", activation = "relu")
    layer_dense(layer_flatten(model), 32, activation = "relu")
  }
  layer_dense(model, ncol(y))
  compile(model, optimizer = "adam", loss = "mse")
  list(model = model, x = x, y = y)
}

seconds <- function(code) system.time(code, gcFirst = FALSE)[["elapsed"]]

# Each way is a function that sets itself up and returns the seconds that count. The first is the base.
race <- function(title, ways, times = repeats) {
  results <- vapply(seq_len(times), function(round) {
    order <- if (round %% 2) names(ways) else rev(names(ways))
    vapply(ways[order], function(way) way(), 0)[names(ways)]
  }, numeric(length(ways)))
  report(title, results)
}

# `results` has a row for each way and a column for each repeat.
report <- function(title, results) {
  ratios <- sweep(results, 2, results[1, ], "/")
  cat("\n", title, " (repeats: ", ncol(results), ")\n", sep = "")
  cat(sprintf(
    "  %-28s %6.2f s   ratio %5.2f (%.2f to %.2f)\n",
    rownames(results), apply(results, 1, stats::median), apply(ratios, 1, stats::median),
    apply(ratios, 1, min), apply(ratios, 1, max)
  ), sep = "")
}

training <- function(fit, kind, epochs, ...) {
  function() with(problem(kind, package), seconds(fit(model, x, y, epochs = epochs, verbose = 0, ...)))
}
both <- function(...) list("fit()" = training(fit, ...), "safe_fit()" = training(safe_fit, ...))

one_import <- function() {
  seconds(system2(reticulate::py_config()$python, c("-c", shQuote("import tensorflow")), stderr = FALSE))
}

# A model cannot cross to callr or mirai, so there it is rebuilt, and its weights go back and forth.
remote_fit <- function(problem, kind, package, epochs, weights, with_prediction = FALSE) {
  made <- problem(kind, package)
  if (!is.null(weights)) made$model$set_weights(weights)
  fit(made$model, made$x, made$y, epochs = epochs, verbose = 0)
  if (with_prediction) predict(made$model, made$x[1:400, , , , drop = FALSE], verbose = 0)
  made$model$get_weights()
}

peers <- function(kind, epochs, calls = 1) {
  session <- callr::r_session$new()
  withr::defer(session$close(), parent.frame())
  mirai::daemons(1)
  withr::defer(mirai::daemons(0), parent.frame())
  senders <- list(
    "callr::r()" = function(args) callr::r(remote_fit, args),
    "warm callr::r_session" = function(args) session$run(remote_fit, args),
    "warm mirai" = function(args) mirai::mirai(do.call(f, args), f = remote_fit, args = args)[]
  )
  for (send in senders[-1]) send(list(problem, "iris", package, 1, NULL))
  lapply(senders, function(send) {
    function() {
      weights <- NULL
      seconds(for (call in seq_len(calls)) {
        weights <- send(list(problem, kind, package, epochs, weights, calls > 1))
        stopifnot(is.list(weights))
      })
    }
  })
}
