"""One entry for each data frame library, and for the engines that they read databases with."""
