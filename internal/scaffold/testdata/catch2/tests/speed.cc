#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>

unsigned checksum(const char *data, int size);

TEST_CASE("a / b, \"c\" *", "[!benchmark]") {
    static const char data[1000] = {};
    BENCHMARK("Sum") { return checksum(data, sizeof data); };
}

TEST_CASE("Other", "[benchmark]") {
    std::puts("running Steady");  // shows in the log whether the test case was selected
    BENCHMARK("Steady", i) { return i * 31; };
}
