# Usage: Rscript tools/bench.R [NAME...]. Times safefit beside fit(), callr and mirai, interleaved.
# It uses the R package keras3 where that is installed, and otherwise keras.
package <- if (nzchar(system.file(package = "keras3"))) "keras3" else "keras"
repeats <- as.integer(Sys.getenv("REPEATS", "5"))
Sys.setenv(TF_CPP_MIN_LOG_LEVEL = "3", XDG_CACHE_HOME = tempfile())
suppressMessages(library(package, character.only = TRUE))
library(safefit)

# Self-contained, so that callr and mirai can run it too.
problem <- function(kind, package) {
  suppressMessages(library(package, character.only = TRUE))
  set.seed(1)
  if (kind == "iris") {
    x <- scale(as.matrix(iris[1:4]))
    y <- diag(3)[as.integer(iris$Species), ]
    model <- layer_dense(keras_model_sequential(input_shape = 4), 16, activation = "relu")
  } else {
    x <- array(stats::rnorm(1000 * 25), c(1000, 5, 5, 1))
    y <- x[, 1:4, 1, 1] + stats::rnorm(1000 * 4, sd = 3)
    model <- keras_model_sequential(input_shape = c(5, 5, 1))
    for (filters in c(16, 16, 32, 32)) layer_conv_2d(model, filters, 3, padding = "same", activation = "relu")
    layer_dense(layer_flatten(model), 32, activation = "relu")
  }
  layer_dense(model, ncol(y))
  compile(model, optimizer = "adam", loss = "mse")
  list(model = model, x = x, y = y)
}

seconds <- function(code) system.time(code)[["elapsed"]]

# Each way is a function that sets itself up and returns the seconds that count. The first is the base.
race <- function(title, ways, times = repeats) {
  results <- replicate(times, vapply(ways, function(way) way(), 0))
  ratios <- sweep(results, 2, results[1, ], "/")
  cat("\n", title, "\n", sep = "")
  cat(sprintf(
    "  %-24s %6.2f s   ratio %5.2f (%.2f to %.2f)\n",
    names(ways), apply(results, 1, stats::median), apply(ratios, 1, stats::median),
    apply(ratios, 1, min), apply(ratios, 1, max)
  ), sep = "")
}

training <- function(fit, kind, epochs, ...) {
  function() with(problem(kind, package), seconds(fit(model, x, y, epochs = epochs, verbose = 0, ...)))
}
both <- function(...) list("fit()" = training(fit, ...), "safe_fit()" = training(safe_fit, ...))
warm_up <- function() invisible(lapply(both("iris", 1), function(way) way()))

# A model cannot cross to callr or mirai, so there it is rebuilt, and its weights go back and forth.
remote_fit <- function(problem, kind, package, epochs, weights) {
  made <- problem(kind, package)
  if (!is.null(weights)) made$model$set_weights(weights)
  fit(made$model, made$x, made$y, epochs = epochs, verbose = 0)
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
  # Twenty cold starts take minutes, and say no more than one does.
  lapply(if (calls > 1) senders[-1] else senders, function(send) {
    function() {
      weights <- NULL
      seconds(for (call in seq_len(calls)) weights <- send(list(problem, kind, package, epochs, weights)))
    }
  })
}

benchmarks <- list(
  iris = function() {
    ways <- c(both("iris", 50), peers("iris", 50))
    race("Iris, 50 epochs, a new model in a warm worker", ways)
  },
  conv = function() race("Convolutional, 10 epochs, a new model in a warm worker", both("conv", 10)),
  twenty = function() {
    loop <- function(fit, predict) {
      function() {
        made <- problem("conv", package)
        seconds(for (call in 1:20) {
          fit(made$model, made$x, made$y, epochs = 1, verbose = 0)
          predict(made$model, made$x, verbose = 0)
        })
      }
    }
    ways <- list("fit()" = loop(fit, predict), "safe_fit()" = loop(safe_fit, safe_predict))
    if (nzchar(Sys.getenv("ALL_PEERS"))) ways <- c(ways, peers("conv", 1, 20))
    race("Convolutional, twenty calls of one epoch with a prediction after each", ways)
  },
  callbacks = function() {
    read_loss <- function(index, logs) logs$loss
    at_epochs <- list(callback_lambda(on_epoch_end = read_loss))
    race("Convolutional, an R callback at each epoch's end", both("conv", 10, callbacks = at_epochs))
    at_batches <- list(callback_lambda(on_train_batch_end = read_loss))
    race("Convolutional, an R callback at each batch's end", both("conv", 5, callbacks = at_batches))
  },
  cold = function() {
    import <- function() {
      seconds(system2(reticulate::py_config()$python, c("-c", "'import tensorflow'"), stderr = FALSE))
    }
    cold <- function() {
      safe_stop_workers()
      training(safe_fit, "iris", 5)()
    }
    race(
      "Iris, 5 epochs, with no worker yet",
      list("fit()" = training(fit, "iris", 5), "safe_fit()" = cold, "one import" = import)
    )
  },
  crash = function() {
    recovery <- function() {
      ends <- numeric()
      kill <- callback_lambda(on_epoch_begin = function(...) {
        if (length(ends) == 2) {
          reticulate::import("psutil")$Process()$children()[[1]]$children()[[1]]$kill()
        }
      }, on_epoch_end = function(...) ends <<- c(ends, proc.time()[["elapsed"]]))
      suppressWarnings(suppressMessages(training(safe_fit, "iris", 3, callbacks = list(kill))()))
      ends[[3]] - ends[[2]]
    }
    race(
      "Iris, from a kill to the end of the next epoch",
      list("one trace" = training(fit, "iris", 1), recovery = recovery)
    )
  },
  fastest = function() {
    settings <- with(problem("conv", package), suppressMessages(tf_compare(model, x, y))$fastest)
    training(safe_fit, "iris", 1, settings = settings)()
    ways <- list(
      "fit()" = training(fit, "conv", 20), "safe_fit()" = training(safe_fit, "conv", 20, settings = settings)
    )
    race(paste("Convolutional, 20 epochs, with", format(settings)), ways)
  },
  large = function() {
    for (share in c(0.1, 1)) {
      x <- reticulate::import("numpy", convert = FALSE)$ones(as.integer(c(5e4 * share, 1e4)), "float32")
      model <- layer_dense(layer_dense(keras_model_sequential(input_shape = 1e4), 1e4 * share), 1)
      compile(model, optimizer = "sgd", loss = "mse")
      one_step <- function(fit) {
        function() seconds(fit(model, x, numeric(5e4 * share), epochs = 1, steps_per_epoch = 1, verbose = 0))
      }
      title <- sprintf("One step with %g GB of input and %g million parameters", 2 * share, 100 * share)
      race(title, list("fit()" = one_step(fit), "safe_fit()" = one_step(safe_fit)))
    }
  },
  map = function() {
    on_daemons <- function(count) {
      function() {
        mirai::daemons(count)
        on.exit(mirai::daemons(0))
        run <- function(i) remote_fit(problem, "conv", package, 3, NULL)
        seconds(stopifnot(safe_map(1:4, run, settings = tf_settings(threads = 1))$status == "ok"))
      }
    }
    race(
      "safe_map(), four runs with one thread each",
      list("two daemons" = on_daemons(2), "one daemon" = on_daemons(1)), 2
    )
  }
)

chosen <- commandArgs(trailingOnly = TRUE)
cat("With", package, "on", parallel::detectCores(), "cores. Medians of", repeats, "interleaved repeats.\n")
for (name in if (length(chosen)) chosen else names(benchmarks)) {
  warm_up()
  benchmarks[[name]]()
}
