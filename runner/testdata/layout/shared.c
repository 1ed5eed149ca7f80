#include <stdint.h>

static int Shared(int x) { return x * 3; }
uintptr_t GetSharedAddress(void) { return (uintptr_t)Shared; }
