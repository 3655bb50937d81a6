cc_library(name = "a", srcs = ["a.cpp"])
