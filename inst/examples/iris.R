# Classify irises. The only change from a plain Keras script is `safe_fit()` for `fit()`.
library(safefit)
source(system.file("examples", "find-keras.R", package = "safefit"))

x <- scale(as.matrix(iris[, 1:4]))
y <- as.integer(iris$Species) - 1L

model <- keras$Sequential(list(
  keras$Input(shape = list(4L)),
  keras$layers$Dense(16L, activation = "relu"),
  keras$layers$Dense(3L, activation = "softmax")
))
model$compile(
  optimizer = keras$optimizers$Adam(0.01),
  loss = "sparse_categorical_crossentropy",
  metrics = list("accuracy")
)

history <- safe_fit(model, x, y, epochs = 20, batch_size = 16, verbose = 2)

predicted <- max.col(safe_predict(model, x, verbose = 0))
print(table(actual = iris$Species, predicted = levels(iris$Species)[predicted]))
