# Four convolutions and two dense layers on very noisy 5 x 5 images. Training goes one epoch at a
# time, so that it can stop as soon as the model begins to learn the noise.
library(safefit)
source(system.file("examples", "find-keras.R", package = "safefit"))

set.seed(1)
n <- 2000
x <- array(rnorm(n * 25), c(n, 5, 5, 1))
corners <- cbind(x[, 1, 1, 1], x[, 1, 5, 1], x[, 5, 1, 1], x[, 5, 5, 1])
y <- corners + rnorm(n * 4, sd = 3)
held_out <- seq_len(n) > 0.8 * n

convolution <- function(filters) {
  keras$layers$Conv2D(filters, 3L, padding = "same", activation = "relu")
}
model <- keras$Sequential(list(
  keras$Input(shape = list(5L, 5L, 1L)),
  convolution(16L), convolution(16L), convolution(32L), convolution(32L),
  keras$layers$Flatten(),
  keras$layers$Dense(32L, activation = "relu"),
  keras$layers$Dense(4L)
))
model$compile(optimizer = "adam", loss = "mse")

best <- Inf
for (epoch in 1:20) {
  safe_fit(model, x[!held_out, , , , drop = FALSE], y[!held_out, ], epochs = 1, verbose = 0)
  predicted <- safe_predict(model, x[held_out, , , , drop = FALSE], verbose = 0)
  error <- mean((predicted - y[held_out, ])^2)
  cat(sprintf("Epoch %d: held-out error %.3f\n", epoch, error))
  if (!isTRUE(error < best)) break
  best <- error
}
