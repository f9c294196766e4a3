as_history <- function(history, bare = FALSE) {
  metrics <- lapply(history$metrics, function(values) {
    if (all(lengths(values) == 1)) unlist(values) else values
  })
  has_keras <- !bare && (isNamespaceLoaded("keras3") || isNamespaceLoaded("keras"))
  structure(
    list(params = history$params, metrics = metrics),
    class = if (has_keras) "keras_training_history" else "safefit_history"
  )
}

# Python's own History, which a bare model's fit() gives, calls the metrics `history`.
#' @export
`$.safefit_history` <- function(x, name) {
  x[[if (name == "history") "metrics" else name]]
}

#' @export
print.safefit_history <- function(x, ...) {
  cat("Epochs: ", max(0, lengths(x$metrics)), "\n", sep = "")
  final <- vapply(x$metrics, function(values) mean(values[[length(values)]]), 0)
  cat(sprintf("%s: %.4g\n", format(names(final), justify = "right"), final), sep = "")
  invisible(x)
}

#' @export
plot.safefit_history <- function(x, ...) {
  shown <- grep("^val_", names(Filter(is.numeric, x$metrics)), value = TRUE, invert = TRUE)
  old <- graphics::par(mfrow = c(max(1, length(shown)), 1), mar = c(4, 4, 1, 1))
  on.exit(graphics::par(old))
  for (name in shown) {
    plot_metric(x$metrics, name, ...)
  }
  invisible(x)
}

plot_metric <- function(metrics, name, first_epoch = 1, ...) {
  training <- metrics[[name]]
  validation <- metrics[[paste0("val_", name)]]
  epochs <- seq_along(training) + first_epoch - 1
  finite <- Filter(is.finite, c(training, validation))
  limits <- if (length(finite)) range(finite) else c(0, 1)
  graphics::plot(epochs, training, type = "o", pch = 20, xlab = "epoch", ylab = name, ylim = limits, ...)
  if (length(validation) == length(training)) {
    graphics::lines(epochs, validation, type = "o", pch = 20, col = 4)
    graphics::legend("topright", c("training", "validation"), col = c(1, 4), lty = 1, bty = "n")
  }
}
