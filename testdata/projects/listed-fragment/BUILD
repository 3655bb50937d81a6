cc_library(name = "a", srcs = ["a.cc", "impl.inc"])
