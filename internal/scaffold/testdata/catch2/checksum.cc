static const int rounds = 1;

unsigned checksum(const char *data, int size) {
    unsigned sum = 0;
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < size; i++) sum = sum * 31 + data[i];
    return sum;
}
