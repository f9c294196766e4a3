# Usage: Rscript tools/bench/run.R [NAME...]. Times safefit beside fit(), callr and mirai, interleaved.
# It uses the R package keras3 where that is installed, and otherwise keras.
package <- if (nzchar(system.file(package = "keras3"))) "keras3" else "keras"
repeats <- as.integer(Sys.getenv("REPEATS", "5"))
Sys.setenv(TF_CPP_MIN_LOG_LEVEL = "3", XDG_CACHE_HOME = tempfile())
suppressMessages(library(package, character.only = TRUE))
library(safefit)
source("tools/bench/race.R")
source("tools/bench/large.R")

# A function that times one more epoch and a prediction.
next_call <- function(fit, predict, with_new_data = FALSE) {
  made <- problem("conv", package)
  function() {
    x <- made$x + if (with_new_data) stats::rnorm(1, sd = 0.01) else 0
    held_out <- x[1:400, , , , drop = FALSE]
    seconds({
      fit(made$model, x, made$y, epochs = 1, verbose = 0)
      predict(made$model, held_out, verbose = 0)
    })
  }
}
twenty_calls <- "Convolutional, twenty calls of one epoch with a prediction after each"

# The two take turns call by call, so that a change in the machine's speed meets both.
twenty_in_turn <- function(title, with_new_data = FALSE) {
  report(title, replicate(repeats, {
    plain <- next_call(fit, predict, with_new_data)
    safe <- next_call(safe_fit, safe_predict, with_new_data)
    rowSums(replicate(20, c("fit()" = plain(), "safe_fit()" = safe())))
  }))
}

# From a new R session's first line to the end of its first fit.
new_session <- function(train, attach) {
  session <- function(problem, package, train, attach) {
    started <- proc.time()
    if (attach) library(safefit)
    with(problem("iris", package), eval(train)(model, x, y, epochs = 5, verbose = 0))
    (proc.time() - started)[["elapsed"]]
  }
  function() callr::r(session, list(problem, package, train, attach))
}

benchmarks <- list(
  iris = function() {
    ways <- c(both("iris", 50), peers("iris", 50))
    race("Iris, 50 epochs, a new model in a warm worker", ways)
  },
  conv = function() {
    ways <- c(both("conv", 10), peers("conv", 10))
    race("Convolutional, 10 epochs, a new model in a warm worker", ways)
  },
  twenty = function() {
    twenty_in_turn(twenty_calls)
    twenty_in_turn("The same, with other data in each call", with_new_data = TRUE)
  },
  twenty_peers = function() {
    plain <- function() sum(vapply(rep(list(next_call(fit, predict)), 20), function(call) call(), 0))
    ways <- c("fit()" = plain, peers("conv", 1, calls = 20))
    race(twenty_calls, ways, times = 1)
  },
  callbacks = function() {
    read_loss <- function(index, logs) logs$loss
    at_epochs <- list(callback_lambda(on_epoch_end = read_loss))
    race("Convolutional, 10 epochs, an R callback at each one's end", both("conv", 10, callbacks = at_epochs))
    at_batches <- list(callback_lambda(on_train_batch_end = read_loss))
    race("The same, with an R callback at each batch's end", both("conv", 10, callbacks = at_batches))
  },
  steps = function() {
    loop <- function() {
      made <- problem("iris", package)
      x <- made$x[1:32, ]
      y <- made$y[1:32, ]
      seconds({
        for (step in 1:1000) train_on_batch(made$model, x, y)
        made$model$get_weights()
      })
    }
    ways <- list(plain = loop, "safe mode" = function() with_safe_mode(loop()))
    race("Iris, 1,000 calls of train_on_batch(), a new model in a warm worker", ways)
  },
  guard = function() {
    # The import's own time varies by more than the guard takes, so each session ends as it begins.
    session <- function(guard, ends_early) {
      library(safefit)
      Sys.setenv(SAFEFIT_GUARD = guard)
      leave <- "lambda event, args: event == 'import' and 'tensorflow.' in args[0] and os._exit(0)"
      if (ends_early) reticulate::py_run_string(paste0("import os, sys; sys.addaudithook(", leave, ")"))
      reticulate::import("tensorflow")$`__version__`
    }
    callr::r(session, list("", FALSE))
    ways <- lapply(c(unguarded = "off", guarded = ""), function(guard) {
      function() seconds(try(callr::r(session, list(guard, TRUE)), silent = TRUE))
    })
    race("From the start of R to the first line of TensorFlow", ways)
  },
  cold = function() {
    race("Iris, 5 epochs, in a new R session", list(
      "fit()" = new_session(quote(fit), FALSE),
      "safe_fit()" = new_session(quote(safe_fit), TRUE),
      "safefit::safe_fit()" = new_session(quote(safefit::safe_fit), FALSE),
      "one import" = one_import
    ))
  },
  crash = function() {
    recovery <- function() {
      killed_at <- trained_at <- NULL
      kill <- callback_lambda(on_epoch_begin = function(...) {
        if (!is.null(trained_at) && is.null(killed_at)) {
          supervisor <- reticulate::import("psutil")$Process()$children()[[1]]
          supervisor$children()[[1]]$kill()
          killed_at <<- proc.time()
        }
      }, on_epoch_end = function(...) trained_at <<- proc.time())
      suppressWarnings(suppressMessages(training(safe_fit, "iris", 2, callbacks = list(kill))()))
      (trained_at - killed_at)[["elapsed"]]
    }
    allowed <- function() 1.3 * one_import() + training(fit, "iris", 1)()
    ways <- list("1.3 imports and a trace" = allowed, recovery = recovery)
    race("Iris, from a kill to the end of the next epoch", ways)
  },
  fastest = function() {
    settings <- with(problem("conv", package), suppressMessages(tf_compare(model, x, y))$fastest)
    training(safe_fit, "iris", 1, settings = settings)()
    for (epochs in c(20, 100)) {
      ways <- both("conv", epochs)
      ways[["safe_fit()"]] <- training(safe_fit, "conv", epochs, settings = settings)
      race(paste0("Convolutional, ", epochs, " epochs, ", format(settings)), ways, min(repeats, 3))
    }
  },
  large = function() {
    fixed_cost(0.1)
    fixed_cost(1)
    copies_of_data()
  },
  five_minutes = five_minutes,
  map = function() {
    on_daemons <- function(count) {
      function() {
        mirai::daemons(count)
        on.exit(mirai::daemons(0))
        run <- function(i) remote_fit(problem, "conv", package, 10, NULL)
        seconds(stopifnot(safe_map(1:4, run, settings = tf_settings(threads = 1))$status == "ok"))
      }
    }
    ways <- list("two daemons" = on_daemons(2), "one daemon" = on_daemons(1))
    race("safe_map(), four convolutional fits of 10 epochs with one thread each", ways, min(repeats, 2))
  }
)

chosen <- commandArgs(trailingOnly = TRUE)
cat("With", package, "on", parallel::detectCores(), "cores. Medians, and the range of the ratios.\n")
for (name in if (length(chosen)) match.arg(chosen, names(benchmarks), TRUE) else names(benchmarks)) {
  for (warm_up in both("iris", 1)) warm_up()
  benchmarks[[name]]()
}
