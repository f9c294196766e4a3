# Builds the pkgdown site in .build/site.
unlink(".build/site", recursive = TRUE)
pkgdown::build_site(preview = FALSE, install = FALSE, new_process = FALSE, examples = FALSE)

# The README's links lead to the sources, as they must in the repository.
home <- ".build/site/index.html"
page <- gsub('href="vignettes/([a-z]+)[.]Rmd"', 'href="articles/\\1.html"', readLines(home))
writeLines(gsub('<a href="docs/[^"]*">([^<]*)</a>', "\\1", page), home)
