// Gives CMake a target to build the precompiled header for.
