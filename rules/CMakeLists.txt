vramfit_library(rules rules standard vramfit_advice)
