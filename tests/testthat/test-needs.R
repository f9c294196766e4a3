variables <- function(fn) sort(as.character(free_names(call("function", formals(fn), body(fn)))$variables))

test_that("only what a function may read from outside is sent", {
  expect_identical(variables(function(x, k = default) x * k * weight), c("default", "weight"))
  expect_identical(variables(function() total <- total + 1), "total")
  expect_identical(variables(function(data) data$x[, 1]), character())
  expect_identical(variables(function() lapply(1:2, ~ .x * scale)), c(".x", "scale"))
  expect_identical(variables(function(flag) list(if (flag) maybe <- 1, maybe)), "maybe")
  expect_identical(variables(function() get("hidden")), "hidden")
  unpacking <- function(data) {
    c(x, y) %<-% data
    with(open() %as% tape, loss <- x - y)
    tape$gradient(loss, weights)
  }
  expect_identical(variables(unpacking), "weights")
})

test_that("a generated function's free variables are exactly those read before being assigned", {
  set.seed(1)
  for (trial in 1:100) {
    targets <- sample(letters[1:5], 6, replace = TRUE)
    sources <- sample(letters[1:5], 6, replace = TRUE)
    code <- paste0("function() {", paste(targets, "<-", sources, collapse = "; "), "}")
    is_free <- vapply(1:6, function(i) !sources[[i]] %in% targets[seq_len(i - 1)], NA)
    expect_identical(variables(eval(str2lang(code))), sort(unique(sources[is_free])))
  }
})

test_that("what cannot travel is found inside other values", {
  connection <- withr::local_connection(textConnection("a"))
  expect_identical(find_needs(list(1, list(connection)))$obstacle, "a connection")
  expect_null(find_needs(list(iris, y ~ x))$obstacle)
})

test_that("a stored run of safe_map() is keyed by the globals that its function uses", {
  key <- function(rate) stored_files("runs", list(what = function(i) i * rate), list(1, 1))
  expect_identical(key(1), key(1))
  expect_length(unique(c(key(1), key(2))), 4)
})
