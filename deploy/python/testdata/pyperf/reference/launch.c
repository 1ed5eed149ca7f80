#include <stdio.h>

int main(int argc, char **argv) {
	FILE *output = fopen(argv[argc - 1], "w");
	fputs("{\"version\":\"1.0\",\"benchmarks\":[{\"metadata\":{\"name\":\"launch 1000\",\"unit\":\"second\"},"
	      "\"runs\":[{\"values\":[6e-7]}]}]}", output);
	return fclose(output);
}
