// A stand-in for libnvidia-ml.so.1 with two GPUs. Files in $NOTES steer it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *note(const char *name) {
	static char path[4096];
	snprintf(path, sizeof path, "%s/%s", getenv("NOTES"), name);
	return path;
}

static int noted(const char *name) { return access(note(name), F_OK) == 0; }

int nvmlInit(void) { return noted("mismatch") ? 18 : noted("unloaded") ? 9 : 0; }
const char *nvmlErrorString(int status) { return status == 18 ? "version mismatch" : "GPU is lost"; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return snprintf(out, size, "580.1") < 0; }
int nvmlDeviceGetCount(unsigned *count) { *count = 2; return 0; }

static int gpus[] = {0, 1}, instance;
int nvmlDeviceGetHandleByIndex(unsigned index, int **gpu) { *gpu = &gpus[index]; return 0; }
int nvmlDeviceGetName(int *gpu, char *out, unsigned size) { return snprintf(out, size, "Model %d", *gpu) < 0; }
int nvmlDeviceGetUUID(int *gpu, char *out, unsigned size) { return snprintf(out, size, "GPU-%d0ab", *gpu) < 0; }

int nvmlDeviceGetClockInfo(int *gpu, int clock, unsigned *mhz) {
	*mhz = 1000 * clock;
	return noted("lost") ? 15 : 0;
}

// Idle, and at its power cap. Only the name that old drivers have is here.
int nvmlDeviceGetCurrentClocksThrottleReasons(int *gpu, unsigned long long *reasons) { *reasons = 0x5; return 0; }

// A "leaving" user is seen once, and a "staying" one always.
int nvmlDeviceGetComputeRunningProcesses(int *gpu, unsigned *count, void *processes) {
	if (noted("mig") && gpu != &instance) return 4;
	*count = noted("staying") || unlink(note("leaving")) == 0;
	return 0;
}

// With "mig", GPU 0 has one instance, at index 2. Its parent denies process and memory queries.
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(int *gpu, int **parent) { *parent = gpus; return gpu == &instance ? 0 : 2; }
int nvmlDeviceGetMaxMigDeviceCount(int *gpu, unsigned *count) { *count = 7; return 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(int *gpu, unsigned index, int **mig) { *mig = &instance; return noted("mig") && index == 2 ? 0 : 6; }

int nvmlDeviceGetComputeMode(int *gpu, int *mode) { *mode = noted("exclusive") ? 3 : 0; return 0; }

int nvmlDeviceGetMemoryInfo(int *gpu, unsigned long long totalFreeUsed[3]) {
	totalFreeUsed[0] = 80ULL << 30, totalFreeUsed[1] = 60ULL << 30, totalFreeUsed[2] = 20ULL << 30;
	return noted("mig") && gpu != &instance ? 4 : 0;
}

// With "numa", the GPU's node has CPUs 0, 1 and 65.
int nvmlDeviceGetCpuAffinityWithinScope(int *gpu, unsigned size, unsigned long *mask, unsigned scope) {
	mask[0] = 3, mask[1] = 2;
	return noted("numa") ? 0 : 3;
}

struct field {
	unsigned id, scope;
	long long timestamp, latency;
	int type, status;
	unsigned long long value;
};

// The counter of hardware thermal slowdown has a past, and "overheated" adds an hour to it.
int nvmlDeviceGetFieldValues(int *gpu, int count, struct field *fields) {
	for (int i = 0; i < count; i++) {
		fields[i].type = 3;
		fields[i].status = fields[i].id == 270 ? 0 : 3;
		fields[i].value = (noted("overheated") ? 2 : 1) * 3600000000000ULL;
	}
	return 0;
}
