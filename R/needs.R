# What a value needs in another process: the bindings that its functions use, the environments that
# it holds as values, and anything in it that cannot travel. Nothing else of an enclosing
# environment is sent, since that often holds the training data or an open connection.
find_needs <- function(value, with_methods = TRUE) {
  needs <- new.env()
  needs$bindings <- list()
  visit_value(value, needs)
  if (with_methods) needs$bindings <- c(needs$bindings, needed_methods(needs))
  as.list(needs)
}

visit_value <- function(x, needs) {
  note_classes(x, needs)
  if (is.environment(x)) {
    needs$whole <- c(needs$whole, rlang::obj_address(x))
    if (is_mask(x)) needs$masks <- c(needs$masks, x)
    return()
  }
  if (inherits(x, "connection") && !is.null(attr(x, "conn_id"))) {
    needs$obstacle <- "a connection"
    return()
  }
  if (typeof(x) == "externalptr") {
    needs$obstacle <- "an external pointer"
  } else if (typeof(x) == "closure") {
    add_bindings(free_names(call("function", formals(x), body(x))), environment(x), needs)
  } else if (is.list(x)) {
    for (i in seq_along(unclass(x))) visit_value(.subset2(x, i), needs)
  }
  for (name in setdiff(names(attributes(x)), c("srcref", ".internal.selfref", "names", "row.names"))) {
    if (name == ".Environment" && is.language(x)) {
      add_bindings(free_names(as.call(as.list(unclass(x)))), attr(x, name), needs)
    } else {
      visit_value(attr(x, name, exact = TRUE), needs)
    }
  }
}

# The classes that a value has, or may be about to give another.
note_classes <- function(x, needs) {
  if (is.object(x) && !inherits(x, "python.builtin.object")) {
    needs$classes <- union(needs$classes, .class2(x))
  } else if (is.character(x) && length(x) <= 10) {
    needs$strings <- union(needs$strings, x)
  }
}

describe_binding <- function(name, env) {
  c(describe_environment(env), name = name)
}

add_bindings <- function(free, env, needs) {
  add <- function(name, home) {
    if (!is.null(home) && !is_s4_generic(name, home)) {
      needs$bindings <- c(needs$bindings, list(describe_binding(name, home)))
    }
  }
  if (is_map(env)) {
    return()
  }
  if (is_mask(env)) needs$masks <- c(needs$masks, env)
  for (name in free$variables) add(name, home_of(name, env, "any"))
  for (name in free$functions) add(name, home_of(name, env, "function"))
  for (name in free$assigned_above) add(name, home_of(name, env, "any", globalenv()))
  if (!isNamespace(topenv(env)) || !nzchar(environmentName(env))) {
    for (name in global_methods(free$functions)) add(name, globalenv())
    needs$scopes <- c(needs$scopes, env)
    needs$strings <- union(needs$strings, free$strings)
    needs$generics <- union(needs$generics, free$generics)
    needs$names <- union(needs$names, c(free$variables, free$functions))
  }
}

# The environment that binds `name`, or NULL where a package supplies it.
home_of <- function(name, env, mode, otherwise = NULL) {
  while (!identical(env, emptyenv())) {
    binds <- exists(name, envir = env, inherits = FALSE) && !is_trap(env, name) &&
      (mode == "any" || is.function(binding_value(env, name)$value))
    if (binds) {
      return(if (!is_shared(env) || identical(env, globalenv())) env)
    }
    env <- parent.env(env)
  }
  otherwise
}

# Whether every R has an environment of its own for this one.
is_shared <- function(env) {
  name <- environmentName(env)[[1]]
  isNamespace(env) || name %in% c("base", "R_GlobalEnv", "R_EmptyEnv") || startsWith(name, "imports:") ||
    (startsWith(name, "package:") && name %in% search())
}

# Named like an attached package without being one, as is the scope that `tf_function()` gives its code.
is_mask <- function(env) {
  startsWith(environmentName(env)[[1]], "package:") && !is_shared(env)
}

# S3 methods that the user wrote for these generics.
global_methods <- function(generics) {
  candidates <- grep(".", ls(globalenv()), fixed = TRUE, value = TRUE)
  Filter(
    function(name) any(startsWith(name, paste0(generics, "."))) && is.function(globalenv()[[name]]),
    candidates
  )
}

# The names that code may read before it assigns them. The package globals would miss a name that
# only one branch assigns, and `get("name")`, and would take the targets of Keras' `%<-%` and `%as%`.
free_names <- function(code) {
  found <- new.env()
  walk_code(code, character(), found)
  lapply(as.list(found), unique)
}

# Returns the names that are certain to be local after `code`.
walk_code <- function(code, local, found) {
  note <- function(kind, name) {
    if (nzchar(name) && !name %in% local) found[[kind]] <- c(found[[kind]], name)
  }
  if (is.symbol(code)) {
    note("variables", sub("^\\.\\.[0-9]+$", "...", as.character(code)))
  }
  if (is.character(code)) found$strings <- c(found$strings, code)
  if (!is.call(code)) {
    return(local)
  }
  head <- if (is.symbol(code[[1]])) as.character(code[[1]]) else ""
  parts <- as.list(code)[-1]
  parts <- parts[!vapply(parts, rlang::is_missing, NA)]
  # A local of that name that is no function does not hide a function.
  if (nzchar(head)) found$functions <- c(found$functions, head) else walk_code(code[[1]], local, found)
  if (length(parts) && rlang::is_string(parts[[1]])) {
    if (head %in% c("get", "get0", "exists", "do.call", "match.fun")) note("variables", parts[[1]])
    if (head == "UseMethod") found$generics <- c(found$generics, parts[[1]])
  }
  if (head %in% c("$", "[[") && length(parts) == 2 && is_global_env(parts[[1]])) {
    is_written_out <- head == "$" || is.character(parts[[2]])
    found$variables <- c(found$variables, if (is_written_out) as.character(parts[[2]]))
  }
  walk_call(head, parts, local, found)
}

is_global_env <- function(code) {
  identical(code, quote(.GlobalEnv)) || identical(code, quote(globalenv()))
}

walk_call <- function(head, parts, local, found) {
  in_order <- function(parts, local) Reduce(function(l, part) walk_code(part, l, found), parts, local)
  switch(head,
    "::" = , ":::" = local,
    "$" = , "@" = in_order(parts[1], local),
    "{" = , "(" = , "with" = in_order(parts, local),
    "function" = {
      formals <- as.list(parts[[1]])
      in_order(c(formals[!vapply(formals, rlang::is_missing, NA)], parts[2]), c(local, names(formals)))
      local
    },
    "<-" = , "=" = , "<<-" = , "%<-%" = walk_assignment(head, parts[[1]], in_order(parts[2], local), found),
    "%as%" = c(in_order(parts[1], local), all.vars(parts[[2]])),
    "for" = {
      in_order(parts[3], c(in_order(parts[2], local), as.character(parts[[1]])))
      local
    },
    "if" = {
      local <- in_order(parts[1], local)
      intersect(in_order(parts[2], local), in_order(parts[-(1:2)], local))
    },
    {
      lapply(parts, walk_code, local, found)
      local
    }
  )
}

walk_assignment <- function(operator, target, local, found) {
  unpacks <- operator == "%<-%" || (rlang::is_call(target, "[") && identical(target[[2]], quote(.)))
  if (unpacks) {
    return(c(local, all.vars(target)))
  }
  if (is.call(target)) {
    walk_code(target, local, found)
  }
  while (is.call(target)) {
    found$functions <- c(found$functions, paste0(deparse1(target[[1]]), "<-"))
    target <- target[[2]]
  }
  if (operator != "<<-") {
    return(c(local, as.character(target)))
  }
  found$assigned_above <- c(found$assigned_above, as.character(target))
  local
}
