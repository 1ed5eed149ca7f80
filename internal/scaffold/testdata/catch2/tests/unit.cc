#include <catch2/catch_test_macros.hpp>

TEST_CASE("A program without benchmarks is not run") { FAIL(); }
