# Defines the Iris data as `x` and `y`, and `new_model()`, which builds a small network for them.
source(system.file("examples", "find-keras.R", package = "safefit"))

x <- scale(as.matrix(iris[, 1:4]))
y <- as.array(as.integer(iris$Species) - 1L)

new_model <- function(units = 16) {
  model <- keras$Sequential(list(
    keras$Input(shape = list(4L)),
    keras$layers$Dense(as.integer(units), activation = "relu"),
    keras$layers$Dense(3L, activation = "softmax")
  ))
  model$compile(
    optimizer = keras$optimizers$Adam(0.01),
    loss = "sparse_categorical_crossentropy",
    metrics = list("accuracy")
  )
  model
}
