# In the C locale R knows no letter beyond ASCII. It would hand Python "Jos<c3><a9>" for a name that is
# UTF-8 on disk, and would find no file by a name that comes back.

is_c_locale <- function() {
  Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")
}

for_python <- function(x) {
  if (is_c_locale()) relabel(x, "unknown", "UTF-8") else x
}

from_python <- function(x) {
  if (is_c_locale()) relabel(x, "UTF-8", "unknown") else x
}

relabel <- function(x, from, to) {
  if (is.character(x) && length(x)) {
    Encoding(x) <- ifelse(Encoding(x) == from & validUTF8(x), to, Encoding(x))
  } else if (is.list(x) && !is.object(x)) {
    x[] <- lapply(x, relabel, from, to)
    names(x) <- relabel(names(x), from, to)
  }
  x
}

expand_path <- function(path) {
  path.expand(from_python(path))
}
