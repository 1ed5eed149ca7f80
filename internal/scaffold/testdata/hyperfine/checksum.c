#include <stdio.h>

static const int rounds = 1;

int main(void) {
    unsigned sum = 0;
    for (unsigned i = 0; i < rounds * 3000000u; i++) sum = sum * 31 + (sum >> 7) + i;
    printf("%u\n", sum);
}
