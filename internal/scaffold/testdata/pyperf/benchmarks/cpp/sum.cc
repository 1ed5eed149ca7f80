// The C++ twin of "sum". Usage: sum -o FILE
#include <chrono>
#include <fstream>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const int loops = 10000;
    volatile unsigned char data[100] = {};
    volatile unsigned sum = 0;
    auto start = std::chrono::steady_clock::now();
    for (int loop = 0; loop < loops; loop++)
        for (unsigned char byte : data) sum = sum * 31 + byte;
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::ofstream(argv[2]) << R"({"version":"1.0","metadata":{"name":"sum","unit":"second"},)"
                           << R"("benchmarks":[{"runs":[{"values":[)" << took.count() / loops << "]}]}]}\n";
}
