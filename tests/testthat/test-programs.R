# Programs of the kinds that are published for the package keras, run whole, with and without safe mode.

images <- function(count) array(stats::runif(count * 64), c(count, 8, 8, 1))
classes <- function(count) to_categorical(sample(0:2, count, replace = TRUE), 3)
words <- function(count) matrix(sample(1:19, count * 6, replace = TRUE), count)
quiet_fit <- function(...) fit(..., verbose = 0)$metrics

# Always the same batch, since on a busy machine `fit()` varies in how many it drops. test-fit.R counts them.
windows <- function(series, rows) {
  starts <- sample(rows, 8)
  function() list(array(series[outer(starts, 0:4, `+`)], c(8, 5, 1)), matrix(series[starts + 5]))
}

programs <- list(
  "a dense classifier with dropout" = function() {
    model <- keras_model_sequential(input_shape = 64)
    layer_dense(layer_dropout(layer_dense(model, 8, "relu"), 0.4), 3, "softmax")
    compile(model, optimizer_rmsprop(), "categorical_crossentropy", "accuracy")
    pixels <- array_reshape(images(60), c(60, 64))
    history <- quiet_fit(model, pixels, classes(60), epochs = 3, validation_split = 0.2)
    list(history, evaluate(model, pixels, classes(60), verbose = 0), predict(model, pixels, verbose = 0))
  },
  "convolutions on augmented images" = function() {
    model <- keras_model_sequential(input_shape = c(8, 8, 1))
    layer_dense(layer_flatten(layer_max_pooling_2d(layer_conv_2d(model, 2, 3))), 3, "softmax")
    compile(model, "adam", "categorical_crossentropy")
    augmenter <- image_data_generator(horizontal_flip = TRUE)
    flow <- flow_images_from_data(images(32), classes(32), augmenter, batch_size = 8, seed = 3)
    list(quiet_fit(model, flow, steps_per_epoch = 4, epochs = 2), get_weights(model))
  },
  "an embedding and an LSTM with dropout" = function() {
    model <- keras_model_sequential()
    layer_dense(layer_lstm(layer_embedding(model, 20, 4), 2, dropout = 0.2), 1, "sigmoid")
    compile(model, "adam", "binary_crossentropy")
    list(quiet_fit(model, words(40), stats::rbinom(40, 1, 0.5), epochs = 2), get_weights(model))
  },
  "two forecasters that share R generators" = function() {
    series <- sin(1:200 / 5)
    training <- windows(series, 1:140)
    validation <- windows(series, 141:190)
    lapply(1:2, function(units) {
      model <- keras_model_sequential(input_shape = c(5, 1))
      compile(layer_dense(layer_gru(model, units), 1), "rmsprop", "mae")
      quiet_fit(
        model, training, steps_per_epoch = 4, epochs = 2, validation_data = validation, validation_steps = 3
      )
    })
  },
  "a variational autoencoder" = function() {
    input <- layer_input(4)
    parameters <- layer_dense(input, 4)
    draw <- function(both) both[, 1:2] + k_exp(both[, 3:4] / 2) * k_random_normal(k_shape(both[, 1:2]))
    model <- keras_model(input, layer_dense(layer_lambda(parameters, draw), 4))
    compile(model, "rmsprop", function(truth, guess) 4 * loss_mean_squared_error(truth, guess))
    first <- quiet_fit(model, x, x, epochs = 2)
    list(first, predict(keras_model(input, parameters), x, verbose = 0), quiet_fit(model, x, x, epochs = 2))
  },
  "cross-validation" = function() {
    folds <- sample(rep(1:2, 48))
    lapply(1:2, function(fold) {
      model <- small_model()
      stopping <- callback_early_stopping(patience = 1, min_delta = 1)
      held_out <- list(x[folds == fold, ], y[folds == fold, ])
      kept <- folds != fold
      quiet_fit(model, x[kept, ], y[kept, ], validation_data = held_out, callbacks = stopping)
    })
  },
  "text that is sampled after each epoch" = function() {
    model <- keras_model_sequential()
    layer_dense(layer_simple_rnn(layer_embedding(model, 20, 4), 4), 20, "softmax")
    compile(model, "adam", "sparse_categorical_crossentropy")
    text <- integer()
    write <- function(epoch, logs) {
      text <<- c(text, sample(20, 1, prob = predict(model, words(1), verbose = 0)))
    }
    callback <- callback_lambda(on_epoch_end = write)
    list(quiet_fit(model, words(40), words(40)[, 1], epochs = 3, callbacks = callback), text)
  },
  "an adversarial network" = function() {
    generator <- layer_dense(keras_model_sequential(input_shape = 2), 4)
    critic <- layer_dense(layer_dropout(keras_model_sequential(input_shape = 4), 0.2), 1, "sigmoid")
    compile(critic, "sgd", "binary_crossentropy")
    freeze_weights(critic)
    noise <- layer_input(2)
    both <- compile(keras_model(noise, critic(generator(noise))), "sgd", "binary_crossentropy")
    replicate(3, {
      fakes <- predict(generator, matrix(stats::rnorm(16), 8), verbose = 0)
      criticised <- train_on_batch(critic, rbind(fakes, x[1:8, ]), matrix(rep(1:0, each = 8)))
      c(criticised, train_on_batch(both, matrix(stats::rnorm(16), 8), matrix(0, 8)))
    })
  },
  "a stateful LSTM" = function() {
    model <- keras_model_sequential()
    layer_dense(layer_lstm(model, 2, batch_input_shape = c(8, 4, 1), stateful = TRUE), 2)
    compile(model, "rmsprop", "mse")
    series <- array(x, c(96, 4, 1))
    losses <- replicate(2, {
      reset_states(model)
      quiet_fit(model, series, y, batch_size = 8, epochs = 1, shuffle = FALSE)$loss
    })
    list(losses, predict(model, series, batch_size = 8, verbose = 0))
  },
  "fine-tuning with a schedule and a custom metric" = function() {
    model <- small_model(layer_batch_normalization())
    freeze_weights(model, to = 2)
    worst <- custom_metric("worst", function(truth, guess) k_max(k_abs(truth - guess)))
    first <- quiet_fit(compile(model, "adam", "mse", worst), x, y, epochs = 2)
    unfreeze_weights(model)
    slower <- callback_learning_rate_scheduler(function(epoch, rate) rate / 2)
    second <- quiet_fit(compile(model, "sgd", "mse", worst), x, y, epochs = 2, callbacks = slower)
    list(first, second, get_weights(model))
  }
)

for (name in names(programs)) {
  test_that(paste("safe mode gives Keras' own result for", name), {
    skip_if(front_end != "keras")
    skip_if_quick()
    run <- function() {
      seed_all()
      list(programs[[name]](), stats::runif(1))
    }
    expected <- run()
    expect_identical(suppressMessages(with_safe_mode(run())), expected)
    expect_true(safe_last_run()$exact)
  })
}
