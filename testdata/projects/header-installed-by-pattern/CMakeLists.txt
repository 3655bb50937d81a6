add_library(pool INTERFACE)
install(DIRECTORY include/ DESTINATION include FILES_MATCHING PATTERN "*.cuh")
