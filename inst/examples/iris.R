# Classify irises. The only change from a plain Keras script is `safe_fit()` for `fit()`.
library(safefit)
source(system.file("examples", "iris-model.R", package = "safefit"))

model <- new_model()
history <- safe_fit(model, x, y, epochs = 20, batch_size = 16, verbose = 2)

predicted <- max.col(safe_predict(model, x, verbose = 0))
print(table(actual = iris$Species, predicted = levels(iris$Species)[predicted]))
