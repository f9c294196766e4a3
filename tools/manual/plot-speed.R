# Draws the README's plot from the table in vignettes/performance.Rmd.
models <- c(iris = "Iris", dense = "Dense, 20,000 rows", conv = "Convolutional", wide = "Wide, 20,000 rows")
table <- readLines("vignettes/performance.Rmd")
ratios <- vapply(names(models), function(name) {
  cells <- strsplit(table[startsWith(table, paste0("| `", name, "` |"))], " | ", fixed = TRUE)[[1]]
  as.numeric(sub(" .*", "", cells[[4]]))
}, 0)

png("man/figures/speed.png", width = 1040, height = 340, res = 150)
par(mar = c(3, 9.5, 0.5, 1), mgp = c(1.8, 0.6, 0), cex = 0.9)
rows <- barplot(
  rev(ratios),
  names.arg = rev(models), horiz = TRUE, las = 1, xlim = c(0, 1), border = NA, col = "#2b6cb0",
  xlab = "Time of safe_fit(), where fit() takes 1"
)
text(rev(ratios), rows, sprintf("%.2f", rev(ratios)), pos = 4)
abline(v = 1, lty = 2)
invisible(dev.off())
