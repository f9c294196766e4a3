# How R values cross to another process, for the core's mirror (r_code.py).
#
# A value is serialized with its environments and Python objects left out as references. The core
# sends each of those once, and each binding that the value's code uses, so identity is kept.

box <- function(value) {
  force(value)
  function() value
}

is_python_reference <- function(x) {
  is.environment(x) && exists("pyobj", envir = x, inherits = FALSE)
}

# A fastmap's entries are behind an external pointer, so they travel through its own methods.
is_map <- function(env) {
  exists("key_idx_map", envir = env, inherits = FALSE)
}

# As `attach()` puts one on the search path. A worker has no use for a front end's, as "tools:rstudio".
is_attached_data <- function(env) {
  name <- environmentName(env)[[1]]
  name %in% search() && !startsWith(name, "tools:") && !is_shared(env) &&
    identical(env, as.environment(name))
}

describe_environment <- function(env, whole = FALSE) {
  kinds <- c(
    global = identical(env, globalenv()), map = is_map(env), attached = is_attached_data(env), plain = TRUE
  )
  list(address = rlang::obj_address(env), box = box(env), kind = names(which(kinds))[[1]], whole = whole)
}

freeze <- function(boxed) {
  value <- boxed()
  needs <- find_needs(value)
  references <- list()
  refer <- function(x) {
    if (!is.environment(x) || inherits(x, "srcfile")) {
      return(NULL)
    }
    position <- length(references) + 1
    if (is_python_reference(x)) {
      convert <- !isFALSE(get0("convert", envir = x, inherits = FALSE))
      references[[position]] <<- list(object = x)
      return(c(as.character(position), convert, oldClass(x)))
    }
    references[[position]] <<- describe_environment(x, rlang::obj_address(x) %in% needs$whole)
    as.character(position)
  }
  # R would write only the name of what it takes for a package.
  names <- lapply(needs$masks, attr, "name")
  on.exit(Map(set_name, needs$masks, names))
  lapply(needs$masks, set_name, NULL)
  data <- serialize(value, NULL, refhook = refer)
  list(data = data, references = references, bindings = for_python(needs$bindings), obstacle = needs$obstacle)
}

set_name <- function(env, name) {
  attr(env, "name") <- name
}

thaw <- function(data, references) {
  get <- reticulate::py_get_attr(references, "get")
  resolve <- function(reference) {
    found <- reticulate::py_call(get, as.integer(reference[[1]]))
    if (length(reference) == 1) {
      return(reticulate::py_to_r(found)())
    }
    found <- if (is.function(found)) attr(found, "py_object") else found
    assign("convert", as.logical(reference[[2]]), envir = found)
    oldClass(found) <- reference[-(1:2)]
    found
  }
  box(unserialize(data, refhook = resolve))
}

# As a function's scope, of which only what the code uses is sent.
parent_of <- function(boxed) {
  env <- boxed()
  if (describe_environment(env)$kind == "plain") {
    box(rlang::new_function(NULL, NULL, parent.env(env)))
  }
}

outline_of <- function(boxed) {
  serialize(list(name = environmentName(boxed()), names = names_in(boxed())), NULL)
}

new_environment <- function(kind, parent, outline) {
  outline <- if (!is.null(outline)) unserialize(outline)
  env <- switch(kind,
    global = globalenv(),
    map = environment(fastmap::fastmap()$set),
    attached = attach_empty(c(outline$name, "safefit")[[1]]),
    plain = new.env(parent = if (is.function(parent())) environment(parent()) else parent())
  )
  if (isTRUE(the$is_worker) && kind == "plain") set_traps(env, outline$names)
  describe_environment(env)
}

attach_empty <- function(name) {
  if (isTRUE(the$is_worker) && name %in% search()) detach(name, character.only = TRUE)
  # R's checks take any call of `attach()` for a package's own wish, and this one repeats the user's.
  getExportedValue("base", "attach")(NULL, name = name, warn.conflicts = FALSE)
}

# The name "" stands for the environment's attributes.
binding_names <- function(boxed, whole) {
  env <- boxed()
  if (is_map(env)) {
    return(as.list(sort(env$keys())))
  }
  as.list(for_python(c(if (!is.null(attributes(env))) "", if (whole) ls(env, all.names = TRUE))))
}

# NULL if it is unbound, TRUE if it is as before, and otherwise its box.
read_binding <- function(boxed, name, previous) {
  current <- binding_value(boxed(), from_python(name))
  if (is.null(current)) {
    NULL
  } else if (!is.null(previous) && identical(previous(), current)) {
    TRUE
  } else {
    box(current)
  }
}

binding_value <- function(env, name) {
  if (name == "") {
    list(attributes = attributes(env))
  } else if (is_method_binding(name)) {
    read_methods(name)
  } else if (is_map(env)) {
    if (env$has(name)) list(value = env$get(name))
  } else if (!exists(name, envir = env, inherits = FALSE) || is_trap(env, name)) {
    NULL
  } else if (bindingIsActive(name, env)) {
    list(active = activeBindingFunction(name, env))
  } else {
    # An argument that is missing, or fails, is an error only if the code gets to it.
    tryCatch(
      if (name == "...") list(dots = eval(quote(list(...)), env)) else list(value = get(name, env)),
      error = function(error) NULL
    )
  }
}

write_binding <- function(boxed, name, content) {
  env <- boxed()
  name <- from_python(name)
  content <- if (!is.null(content)) content()
  if (is_method_binding(name)) {
    write_methods(name, content)
    return(NULL)
  }
  if (isTRUE(the$resuming) && identical(env, globalenv())) {
    note_replaced_global(name, content)
  }
  if (name == "") {
    attributes(env) <- content$attributes
  } else if (is_map(env)) {
    if (is.null(content)) env$remove(name) else env$set(name, content$value)
  } else if (is.null(content)) {
    rlang::env_unbind(env, name)
  } else if (!is.null(content$active)) {
    rlang::env_unbind(env, name)
    makeActiveBinding(name, content$active, env)
  } else if (name == "...") {
    frame <- do.call(function(...) environment(), content$dots, quote = TRUE)
    assign("...", mget("...", envir = frame)[[1]], envir = env)
  } else {
    assign(name, content$value, envir = env)
  }
  NULL
}
